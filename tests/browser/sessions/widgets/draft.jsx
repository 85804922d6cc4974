import { Editor, EditorState, convertFromRaw, convertToRaw } from "draft-js";
import "draft-js/dist/Draft.css";
import React from "react";
import { createRoot } from "react-dom/client";
import { mount } from "./save.js";

const blocks = [{ text: "The gate shuts on Monday at six.", inlineStyleRanges: [{ offset: 18, length: 6, style: "BOLD" }] }, { text: "Bring a key." }];
let held = EditorState.createWithContent(convertFromRaw({ blocks, entityMap: {} }));

function Notice() {
  const [state, setState] = React.useState(held);
  held = state;
  return <Editor editorState={state} onChange={setState} ariaLabel="Notice" />;
}

const marked = ({ text, inlineStyleRanges }) => inlineStyleRanges.reduceRight(
  (all, { offset, length }) => `${all.slice(0, offset)}*${all.slice(offset, offset + length)}*${all.slice(offset + length)}`, text);
createRoot(mount(() => convertToRaw(held.getCurrentContent()).blocks.map(marked))).render(<Notice />);
