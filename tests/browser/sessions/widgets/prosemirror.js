import { baseKeymap } from "prosemirror-commands";
import { keymap } from "prosemirror-keymap";
import { DOMParser } from "prosemirror-model";
import { schema } from "prosemirror-schema-basic";
import { EditorState } from "prosemirror-state";
import { EditorView } from "prosemirror-view";
import "prosemirror-view/style/prosemirror.css";
import { mount } from "./save.js";

const source = Object.assign(document.createElement("div"), { innerHTML: "<p>The gate shuts on <strong>Monday</strong> at six.</p><p>Bring a key.</p>" });
const state = EditorState.create({ doc: DOMParser.fromSchema(schema).parse(source), plugins: [keymap(baseKeymap)] });
const marked = (block) => block.content.content.map((text) => (text.marks.length ? `*${text.text}*` : text.text)).join("");
const view = new EditorView(mount(() => view.state.doc.content.content.map(marked)), { state, attributes: { "aria-label": "Notice" } });
