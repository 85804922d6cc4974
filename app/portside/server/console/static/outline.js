// The headings beside a text: those of the whole document if the result is only a part of it, else its own.
import { sectionCall } from "./calls.js";
import { button, h, roving } from "./dom.js";
import { t } from "./language.js";

export function outlineView(entry, { outline, cacheId }, rendered, run) {
  const items = outline ? ofDocument(outline, cacheId, entry.cacheSlice, run) : ofResult(rendered, entry);
  if (items.length < 2) return null;
  const list = h("nav.scroll.outline", { id: "outline", "aria-label": t("outline") }, items);
  roving(list, items, ["ArrowUp", "ArrowDown"], list.querySelector("[aria-current]") ?? items[0]);
  return h("div.pane.side", {}, h("div.caption", {}, t("outline")), list);
}

const item = (level, title, onclick, attributes) =>
  button(`level-${Math.min(level, 4)}`, title, onclick, { title, ...attributes });

function ofDocument(outline, cacheId, slice, run) {
  const current = outline.findLast(({ offset }) => offset <= slice?.start);
  return outline.map((heading, at) =>
    item(heading.level, heading.title, () => run(sectionCall(cacheId, heading), heading), {
      id: `heading-${at}`,
      "aria-current": heading === current ? "true" : null,
    }),
  );
}

function ofResult(rendered, entry) {
  const headings = entry.kind === "fetch" ? [...rendered.querySelectorAll(".prose :is(h1, h2, h3, h4)")] : [];
  return headings.map((node) =>
    item(Number(node.tagName[1]), node.textContent, () => {
      rendered.scrollTo({ top: node.offsetTop - 12 });
      rendered.scrollIntoView({ block: "nearest" });
    }),
  );
}
