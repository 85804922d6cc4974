import { javascript } from "@codemirror/lang-javascript";
import { EditorView, basicSetup } from "codemirror";
import { code, mount } from "./save.js";

const look = [EditorView.theme({ "&": { height: "300px" } }), EditorView.contentAttributes.of({ "aria-label": "Source" })];
const view = new EditorView({ doc: code, extensions: [basicSetup, javascript(), look], parent: mount(() => view.state.doc.toString()) });
