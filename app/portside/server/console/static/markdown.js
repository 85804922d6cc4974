// Builds a document from the service's Markdown events: a text, [tag, attributes] to open, or null to close.
import { h, link } from "./dom.js";

const TAGS = new Set(
  "p h1 h2 h3 h4 h5 h6 ul ol li blockquote pre code em strong s hr br mark table thead tbody tr th td".split(" "),
);
const MATH_TAGS = new Set(
  `math mrow mi mn mo mtext mspace mfrac msqrt mroot msub msup msubsup munder mover munderover
  mtable mtr mtd mstyle mpadded mphantom menclose`.split(/\s+/),
);
const MATH_ATTRIBUTES = "display displaystyle mathvariant stretchy fence form accent linethickness width".split(" ");
// A browser gives up on a tree that is thousands deep.
const MAX_DEPTH = 64;

export function markdownView(events) {
  const open = [h("article.prose")];
  for (const event of events) {
    const parent = open[Math.min(open.length, MAX_DEPTH) - 1];
    if (event === null) open.pop();
    else if (typeof event === "string") parent.append(event);
    else open.push(parent.appendChild(element(...event)));
  }
  return open[0];
}

function element(tag, attributes) {
  if (MATH_TAGS.has(tag)) return mathElement(tag, attributes);
  return tag === "a" ? link(attributes.href) : h(TAGS.has(tag) ? tag : "span", { value: attributes.value });
}

function mathElement(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/1998/Math/MathML", tag);
  for (const name of MATH_ATTRIBUTES) if (name in attributes) node.setAttribute(name, attributes[name]);
  return node;
}
