// Every node is made here, and a string is always a text node: nothing in the console parses HTML.

export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name.startsWith("aria-") && value != null) node.setAttribute(name, value);
    else if (isShown(value)) node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, children);
}

// Replaces a node's children. If the focus was among them, it returns to the new element with the same id.
export function fill(node, ...children) {
  const focused = node.contains(document.activeElement) && document.activeElement.id;
  node.replaceChildren(...children.flat(Infinity).filter(isShown));
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  return node;
}

const isShown = (value) => value != null && value !== false;

export const button = (kind, label, onclick, attributes = {}) =>
  h(`button.${kind}`, { type: "button", onclick, ...attributes }, label);

export const badge = (tone, text) => h(`span.badge.${tone}`, {}, text);

export const notice = (tone, ...content) => h(`div.notice.${tone}`, { role: tone === "bad" ? "alert" : null }, content);

export const card = (title, action, ...content) =>
  h("section.card", {}, h("header", {}, h("h2", {}, title), action), content);

// Only an http(s) URL becomes a link.
export function link(url, ...content) {
  if (!/^https?:\/\//i.test(url ?? "")) return h("span", {}, content);
  return h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, content);
}

export function table(columns, rows) {
  const head = h(
    "tr",
    {},
    columns.map((name) => h("th", { scope: "col" }, name)),
  );
  const body = rows.map((cells) =>
    h(
      "tr",
      {},
      cells.map((cell) => h("td", {}, cell)),
    ),
  );
  return h("div.table", { tabindex: 0 }, h("table", {}, h("thead", {}, head), h("tbody", {}, body)));
}
