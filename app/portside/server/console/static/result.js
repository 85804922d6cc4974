// One call's result: what a person would read, beside what the model gets.
import { curlLine } from "./api.js";
import { entryOf, pageCall } from "./calls.js";
import { badge, button, fill, h, link, notice, roving } from "./dom.js";
import { entryView } from "./entries.js";
import { t } from "./language.js";
import { messageView, linkSettings } from "./messages.js";
import { outlineView } from "./outline.js";
import { picturesView } from "./pictures.js";
import { service } from "./service.js";
import { isOpen, stepForm } from "./session.js";

const TONES = { ok: "good", degraded: "warn", unavailable: "bad" };
// How the service tells a model to go on.
const NEXT_CALL = /Next: (\w+) (\{.*\})$/s;
let showsJson = false;

export function resultView(result, actions) {
  const entry = entryOf(result);
  const nextCall = nextCallNote(entry, result.hint);
  const notes = [...entry.warnings, ...entry.uncertainty].filter((note) => note !== result.hint && note !== nextCall);
  const failures = entry.attempts.filter(({ error }) => error && error !== entry.error?.message);
  const rendered = h(
    "div.scroll.text.rendered",
    { id: "rendered", tabindex: 0, role: "region", "aria-label": t("rendered") },
    result.renewal && notice(result.renewal === "renewed" ? "neutral" : "warn", t(result.renewal)),
    entry.error && messageView("bad", entry.error.message),
    failures.map(({ engine, error }) => notice("warn", h("strong", {}, engine), " ", linkSettings(error))),
    notes.map((note) => messageView("warn", note)),
    // A step that fails leaves a session and a view.
    (!entry.error || entry.session) && entryView(entry, result, actions),
  );
  const stops = [
    ...rendered.querySelectorAll(".prose :is(a, pre, table), .hits :is(a, button), .sources button, .control"),
  ];
  roving(rendered, stops, ["ArrowLeft", "ArrowRight"]);
  const caption = h("div.caption", {}, t("rendered"), stops.length > 0 && h("span.keys", {}, t("arrowKeys")));
  const step = isOpen(entry, result) && stepForm(entry, actions);
  return h(
    "section.card.result",
    {},
    heading(entry, result),
    h(
      "div.panes",
      {},
      outlineView(entry, result.text, rendered, actions.run),
      h("div.pane.reading", {}, caption, rendered, step, pager(entry, result, nextCall, actions)),
      entry.kind === "browse" && entry.images && screenshotPane(entry.images),
      modelPane(result),
    ),
  );
}

// The exact call of fetch_data names the page's keys, so it is a warning that begins as the hint does.
function nextCallNote({ kind, warnings }, hint) {
  const notes = kind === "data" ? warnings.filter((note) => hint && note.startsWith(hint.split(".")[0])) : [];
  return [hint, ...notes].find((note) => NEXT_CALL.test(note ?? ""));
}

function heading(entry, { call, envelope }) {
  const tone = entry.statusCode >= 400 ? "warn" : TONES[entry.status];
  const outcome = entry.error?.code ?? (entry.statusCode ? `HTTP ${entry.statusCode}` : entry.status);
  const facts = [
    entry.engine,
    entry.cached && (entry.ageS == null ? t("cached") : t("cachedFor", entry.ageS)),
    t("ms", envelope.elapsedMs),
    entry.author,
    entry.published,
    entry.matches != null && t("matches", entry.matches),
  ];
  const copy = async (event) => {
    await navigator.clipboard.writeText(curlLine(call, service.needsToken));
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

const screenshotPane = (images) =>
  h("div.pane.screenshot", {}, h("div.caption", {}, t("screenshot")), h("div.scroll", {}, picturesView(images)));

function modelPane(result) {
  const pane = h("div.pane.model");
  const draw = (json) => {
    showsJson = json;
    const text = json ? JSON.stringify(result.envelope, shortened, 2) : result.forModel;
    const tab = (id, label, isJson) =>
      button("tab", label, () => draw(isJson), { id, "aria-pressed": isJson === json });
    const size = h("span", {}, t("characters", text.length));
    fill(
      pane,
      h("div.caption", {}, tab("as-text", t("forModel"), false), tab("as-json", "JSON", true), size),
      h("pre.scroll.text", { id: "for-model", tabindex: 0 }, text),
    );
  };
  draw(showsJson);
  return pane;
}

const shortened = (name, value) =>
  value?.mimeType && value.data ? { ...value, data: `${value.data.slice(0, 40)}…` } : value;

// "Next" makes the call that the model is told to make. At the end of a text, it leads to the page that follows.
function pager({ cacheSlice, nextUrl }, { text }, nextCall, { run, back }) {
  const [, tool, args] = nextCall?.match(NEXT_CALL) ?? [];
  const next = tool ? { tool, args: JSON.parse(args) } : nextUrl && pageCall(text.call, nextUrl);
  if (!next && !back) return null;
  return h(
    "footer.pager",
    {},
    button("plain", t("back"), () => back && back(), { id: "back", "aria-disabled": !back }),
    h("span.muted", {}, cacheSlice && t("range", cacheSlice.start, cacheSlice.end, cacheSlice.total)),
    button("plain", t(next && !tool ? "nextPage" : "next"), () => next && run(next), {
      id: "next",
      title: !tool && nextUrl,
      "aria-disabled": !next,
    }),
  );
}
