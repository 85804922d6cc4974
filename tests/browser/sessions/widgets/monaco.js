import "monaco-editor/esm/vs/basic-languages/javascript/javascript.contribution.js";
import "monaco-editor/esm/vs/editor/editor.all.js";
import * as monaco from "monaco-editor/esm/vs/editor/editor.api.js";
import { code, mount } from "./save.js";

const root = mount(() => editor.getValue());
root.style.height = "300px";
const editor = monaco.editor.create(root, { value: code, language: "javascript", ariaLabel: "Source" });
