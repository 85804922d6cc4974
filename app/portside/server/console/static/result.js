// One call's result: what a person would read, beside what the model gets.
import { curlLine } from "./api.js";
import { badge, button, fill, h, link, notice } from "./dom.js";
import { entryView } from "./entries.js";
import { t } from "./language.js";

const TONES = { ok: "good", degraded: "warn", unavailable: "bad" };
const LONGEST_SLICE = 20000;
let showsJson = false;

export function resultView(result, outline, needsToken, actions) {
  const [entry] = result.envelope.results;
  const notes = [...entry.warnings, ...entry.uncertainty].filter((note) => note !== result.hint);
  const failures = entry.attempts.filter(({ error }) => error && error !== entry.error?.message);
  const rendered = h(
    "div.scroll.rendered",
    { id: "rendered", tabindex: 0, role: "region", "aria-label": t("rendered") },
    entry.error && notice("bad", entry.error.message),
    failures.map(({ engine, error }) => notice("warn", h("strong", {}, engine), ` ${error}`)),
    notes.map((note) => notice("warn", note)),
    !entry.error && entryView(entry, result, actions.run),
  );
  const headings = outline ? documentOutline(outline, entry, actions.run) : ownOutline(rendered, entry);
  const side = h("nav.scroll.outline", { "aria-label": t("outline") }, headings);
  return h(
    "section.card.result",
    {},
    heading(entry, result, needsToken),
    h(
      "div.panes",
      {},
      headings.length > 1 && h("div.pane.side", {}, h("div.caption", {}, t("outline")), side),
      h("div.pane", {}, h("div.caption", {}, t("rendered")), rendered),
      modelPane(result),
    ),
    pager(entry, result.hint, actions),
  );
}

function heading(entry, { call, envelope }, needsToken) {
  const tone = entry.statusCode >= 400 ? "warn" : TONES[entry.status];
  const outcome = entry.error?.code ?? (entry.statusCode ? `HTTP ${entry.statusCode}` : entry.status);
  const facts = [entry.engine, entry.cached && t("cached"), t("ms", envelope.elapsedMs), entry.author, entry.published];
  const copy = async (event) => {
    await navigator.clipboard.writeText(curlLine(call, needsToken));
    fill(event.target, t("copied"));
    setTimeout(() => fill(event.target, t("copy")), 1500);
  };
  const title = entry.title ?? (entry.error ? call.tool : entry.summary);
  return h(
    "header",
    {},
    h(
      "div.about",
      { role: "status" },
      h("h2", {}, title),
      h(
        "p.muted",
        {},
        badge(tone, outcome),
        h("span", {}, facts.filter(Boolean).join(" · ")),
        link(entry.finalUrl, entry.finalUrl),
      ),
    ),
    button("plain", t("copy"), copy, { id: "copy" }),
  );
}

function modelPane(result) {
  const pane = h("div.pane.model");
  const draw = (json) => {
    showsJson = json;
    const text = json ? JSON.stringify(result.envelope, null, 2) : result.forModel;
    const tab = (id, label, isJson) =>
      button("tab", label, () => draw(isJson), { id, "aria-pressed": isJson === json });
    const size = h("span", {}, t("characters", text.length));
    fill(
      pane,
      h("div.caption", {}, tab("as-text", t("forModel"), false), tab("as-json", "JSON", true), size),
      h("pre.scroll", { id: "for-model", tabindex: 0 }, text),
    );
  };
  draw(showsJson);
  return pane;
}

const outlineItem = (level, title, onclick, attributes) =>
  button(`level-${Math.min(level, 4)}`, title, onclick, attributes);

function documentOutline(outline, { cacheId, cacheSlice }, run) {
  return outline.map(({ level, title, offset, end }) => {
    const read = () => run({ tool: "fetch", args: { cacheId, offset, limit: Math.min(end - offset, LONGEST_SLICE) } });
    const isShown = offset === cacheSlice?.start;
    return outlineItem(level, title, read, { id: `heading-${offset}`, "aria-current": isShown ? "true" : null });
  });
}

function ownOutline(rendered, entry) {
  const headings = entry.kind === "fetch" ? [...rendered.querySelectorAll("h1, h2, h3, h4")] : [];
  return headings.map((node) =>
    outlineItem(Number(node.tagName[1]), node.textContent, () => rendered.scrollTo({ top: node.offsetTop - 12 })),
  );
}

// "Next" makes the call that the model is told to make.
function pager({ cacheSlice }, hint, { run, back }) {
  const [, tool, args] = hint?.match(/Next: (\w+) (\{.*\})$/s) ?? [];
  if (!tool && !back) return null;
  return h(
    "footer",
    {},
    button("plain", t("back"), () => back && back(), { id: "back", "aria-disabled": !back }),
    h("span.muted", {}, cacheSlice && t("range", cacheSlice.start, cacheSlice.end, cacheSlice.total)),
    button("plain", t("next"), () => tool && run({ tool, args: JSON.parse(args) }), {
      id: "next",
      "aria-disabled": !tool,
    }),
  );
}
