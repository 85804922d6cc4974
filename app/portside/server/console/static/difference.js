// What `compare` found: under each heading the changed lines, with removed words struck out and added ones marked.
import { h } from "./dom.js";

const CHANGE = /(\[-.*?-\]|\{\+.*?\+\})/s;

export const differenceView = (text) => h("article.prose.difference", {}, text.split("\n\n").map(block));

function block(text) {
  if (text.startsWith("## ") && !CHANGE.test(text)) return h("h3", {}, text.slice(3));
  const change = (marked) => h(marked.startsWith("[") ? "del" : "ins", {}, marked.slice(2, -2));
  return h(
    "p",
    {},
    text.split(CHANGE).map((part, at) => (at % 2 ? change(part) : part)),
  );
}
