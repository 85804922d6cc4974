// The library's manuals. The list follows an add that goes on in the service.
import { ask } from "./api.js";
import { badge, button, fill, h, link, table } from "./dom.js";
import { language, number, t } from "./language.js";
import { linkSettings } from "./messages.js";

const REFRESH_MS = 700;
const TONES = { complete: "good", partial: "warn" };

export function manualsView(manuals, run) {
  const node = h("div.manuals");
  const draw = (shown) => {
    const columns = ["name", "pageCount", "bytes", "updated", "state"].map((name) => t(name));
    fill(
      node,
      table(
        [...columns, ""],
        shown.map((manual) => cells(manual, run)),
        "manuals",
      ),
    );
    if (shown.some(({ state }) => state === "adding")) setTimeout(refresh, REFRESH_MS);
  };
  const refresh = async () => {
    const { entry } = node.isConnected ? await ask("internal_call", { tool: "library" }).catch(() => ({})) : {};
    if (entry && !entry.error) draw(entry.manuals);
  };
  draw(manuals);
  return node;
}

function cells({ name, url, pages, bytes, updatedAt, state, done, total, problem }, run) {
  const remove = () => confirm(t("confirmRemove", name)) && run({ tool: "library", args: { remove: name } });
  const progress = h("progress", { value: total && done, max: total, "aria-label": t("adding") });
  return [
    link(url, name),
    number(pages),
    number(bytes),
    new Date(updatedAt).toLocaleString(language(), { hourCycle: "h23" }),
    [
      state === "adding" ? [progress, total > 0 && ` ${t("doneOf", done, total)}`] : badge(TONES[state], t(state)),
      problem && h("p.muted", {}, linkSettings(problem)),
    ],
    button("linked", t("remove"), remove, { id: `remove-${name}` }),
  ];
}
