// The card of the search engines' endpoints and keys.
import { badge, button, card, fill, h } from "./dom.js";
import { fields, fieldsUnder, namesUnder, stage, valueOf } from "./draft.js";
import { t, translations } from "./language.js";
import { row } from "./rows.js";
import { connectionTest } from "./connection_test.js";

const expanded = new Set();

export const enginesCard = (redraw) =>
  card(
    translations().sections.engines,
    null,
    namesUnder("engines").map((name) => engine(name, redraw)),
  );

function engine(name, redraw) {
  const section = `engines.${name}`;
  const ontoggle = (event) => (event.target.open ? expanded.add(name) : expanded.delete(name));
  const [summary, hint] = [h("summary", { id: `engine-${name}` }), h("div.hint")];
  const node = h(
    "details.engine.live",
    { open: expanded.has(name), ontoggle },
    summary,
    fieldsUnder(section).map(row),
    hint,
    connectionTest(section, name),
  );
  const addToOrder = () => {
    stage("search.engines", [...valueOf("search.engines"), name]);
    summary.focus();
    redraw();
  };
  node.refresh = () => {
    const [endpoint, key] = [valueOf(`${section}.endpoint`), valueOf(`${section}.api_key`)];
    const hasKey = Boolean(key) && key !== "not set";
    const isUnasked = (hasKey || Boolean(endpoint)) && !valueOf("search.engines").includes(name);
    fill(
      summary,
      h("strong", {}, name),
      h("span.muted", {}, endpoint || fields.get(`${section}.endpoint`).default),
      isUnasked && badge("warn", t("notInOrder")),
      key === "set" && badge("good", t("hasKey")),
    );
    const add =
      !fields.get("search.engines").variable && button("linked", t("addToOrder"), addToOrder, { id: `add-${name}` });
    fill(hint, isUnasked && [t("askedByName"), " ", add]);
  };
  return node;
}
