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
  node.append(...nodesOf(children));
  return node;
}

// Replaces a node's children. The focus, the caret and the scroll position pass to the new element with the same id.
export function fill(node, ...children) {
  const focused = node.contains(document.activeElement) ? document.activeElement : null;
  const scrolled = [...node.querySelectorAll("[id]")]
    .filter((each) => each.scrollTop || each.scrollLeft)
    .map(({ id, scrollTop, scrollLeft }) => [id, { top: scrollTop, left: scrollLeft }]);
  node.replaceChildren(...nodesOf(children));
  for (const [id, position] of scrolled) byId(id)?.scrollTo(position);
  const successor = focused?.id && byId(focused.id);
  if (successor) successor.focus({ preventScroll: true });
  if (successor && focused.selectionStart != null)
    successor.setSelectionRange(focused.selectionStart, focused.selectionEnd);
  return node;
}

export const byId = (id) => document.getElementById(id);

const isShown = (value) => value != null && value !== false;

const nodesOf = (children) => children.flat(Infinity).filter(isShown);

export const button = (kind, label, onclick, attributes = {}) =>
  h(`button.${kind}`, { type: "button", onclick, ...attributes }, label);

export const badge = (tone, text) => h(`span.badge.${tone}`, {}, text);

export const notice = (tone, ...content) => h(`div.notice.${tone}`, { role: tone === "bad" ? "alert" : null }, content);

export const card = (title, action, ...content) =>
  h("section.card", {}, h("header", {}, h("h2", {}, title), action), content);

export const verbatim = (text) => h("pre.verbatim", {}, text);

// Only an http(s) URL becomes a link.
export function link(url, ...content) {
  if (!/^https?:\/\//i.test(url ?? "")) return h("span", {}, content);
  return h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, content);
}

export function table(columns, rows, id = null) {
  const header = (name) => h("th", { scope: "col" }, name);
  const cell = (content) => h("td", {}, content);
  const head = h("tr", {}, columns.map(header));
  const body = rows.map((cells) => h("tr", {}, cells.map(cell)));
  return h("div.table", { id, tabindex: 0 }, h("table", {}, h("thead", {}, head), h("tbody", {}, body)));
}

// Makes a long run of links or buttons one stop for Tab. The two arrow keys move among them.
export function roving(group, items, [backward, forward], entry = group) {
  for (const item of items) item.tabIndex = item === entry ? 0 : -1;
  group.addEventListener("keydown", (event) => {
    const step = { [backward]: -1, [forward]: 1 }[event.key];
    if (!step || event.altKey || event.metaKey || event.shiftKey) return;
    const at = items.indexOf(event.target);
    const isInSight = (item) => item.getBoundingClientRect().bottom > group.getBoundingClientRect().top;
    const next = at < 0 ? items.find(isInSight) : items[at + step];
    if (!next) return;
    event.preventDefault();
    next.focus();
  });
  return group;
}
