// The "Status" view: recent calls, the cache, the engines and the doctor's checks.
import { ask } from "./api.js";
import { badge, button, card, fill, h, notice, table } from "./dom.js";
import { checksView } from "./entries.js";
import { language, number, t } from "./language.js";

const REFRESH_MS = 2000;
const TONES = { ok: "good", degraded: "warn", aborted: "neutral" };

export function statusView() {
  const [tiles, recent, engines, checks] = [h("div.stack"), h("div.recent"), h("div"), h("div")];
  let drawn = null;

  const poll = async () => {
    try {
      const status = await ask("status");
      // Drawing the same again would only drop a selection.
      if (drawn !== (drawn = JSON.stringify(status))) {
        fill(
          tiles,
          status.notes.map((note) => notice("warn", note)),
          tilesView(status),
        );
        fill(recent, recentView(status.recent));
        fill(engines, enginesView(status.engines));
      }
    } catch (error) {
      drawn = null;
      fill(tiles, notice("bad", error.message));
    }
    setTimeout(() => tiles.isConnected && poll(), REFRESH_MS);
  };
  const examine = async () => {
    fill(checks, h("div.empty", {}, h("span.spinner")));
    try {
      const [entry] = (await ask("call", { tool: "doctor" })).envelope.results;
      fill(checks, entry.error ? notice("bad", entry.error.message) : checksView(entry.checks));
    } catch (error) {
      fill(checks, notice("bad", error.message));
    }
  };
  poll().then(examine);
  return h(
    "div.stack.status",
    {},
    tiles,
    h(
      "div.columns",
      {},
      h("div.stack", {}, card(t("recent"), null, recent), card(t("engines"), null, engines)),
      card(t("doctor"), button("plain", t("again"), examine), checks),
    ),
  );
}

function tilesView({ running, cache }) {
  const tile = (label, value) => h("div.card", {}, h("dt", {}, label), h("dd", {}, value));
  return h(
    "dl.tiles",
    {},
    tile(t("callsRunning"), number(running)),
    tile(t("cachedTexts"), [number(cache.size), h("small", {}, ` / ${number(cache.maxEntries)}`)]),
    tile(t("cachedCharacters"), number(cache.totalChars)),
    tile(t("cacheHits"), number(cache.hits)),
  );
}

function recentView(calls) {
  if (!calls.length) return h("p.empty", {}, t("noCalls"));
  const cells = ({ at, tool, host, outcome, elapsed_ms }) => [
    new Date(at * 1000).toLocaleTimeString(language(), { hourCycle: "h23" }),
    h("code", {}, tool),
    host,
    badge(TONES[outcome] ?? "bad", outcome),
    t("ms", elapsed_ms),
  ];
  return table(
    ["time", "tool", "host", "outcome", "took"].map((name) => t(name)),
    calls.map(cells),
  );
}

function enginesView(states) {
  const cells = ([name, state]) => [h("strong", {}, name), state ?? h("span.muted", {}, t("notAsked"))];
  return table([t("name"), t("state")], Object.entries(states).map(cells));
}
