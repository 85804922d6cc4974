// The "Status" view: recent calls, sessions, the cache, the engines and the doctor's checks.
import { ask } from "./api.js";
import { badge, button, card, fill, h, table } from "./dom.js";
import { checksView } from "./entries.js";
import { language, number, t } from "./language.js";
import { messageView } from "./messages.js";
import { navigate } from "./router.js";

const REFRESH_MS = 2000;
const TONES = { ok: "good", degraded: "warn", aborted: "neutral" };

export function statusView() {
  const [notes, tiles, recent, engines, checks] = [h("div.stack.notes"), h("div"), h("div.recent"), h("div"), h("div")];
  const sessions = h("div.sessions", { tabindex: -1 });
  const drawn = new Map();
  // Drawing the same again would only drop a selection.
  const update = (node, data, view) => {
    const isNew = drawn.get(node) !== JSON.stringify(data);
    drawn.set(node, JSON.stringify(data));
    if (isNew) fill(node, view(data));
    return isNew;
  };

  const refresh = async () => {
    try {
      const status = await ask("status");
      // A note comes or goes with a check that fails, such as that of the shared cache.
      if (update(notes, status.notes, (all) => all.map((note) => messageView("warn", note)))) runDoctor();
      update(tiles, { running: status.running, cache: status.cache }, tilesView);
      keepingRow(recent, () => update(recent, status.recent, recentView));
      update(sessions, status.sessions, (open) => sessionsView(open, close));
      update(engines, status.engines, enginesView);
    } catch (error) {
      update(notes, error.message, (message) => messageView("bad", message));
    }
  };
  const close = async (session) => {
    // One that is gone already has only to leave the list.
    await ask("close", { session }).catch(() => {});
    await refresh();
    sessions.focus();
  };
  const poll = () => refresh().then(() => setTimeout(() => tiles.isConnected && poll(), REFRESH_MS));
  const runDoctor = async () => {
    if (!checks.firstChild) fill(checks, h("div.empty", {}, h("span.spinner")));
    checks.setAttribute("aria-busy", true);
    const { entry } = await ask("internal_call", { tool: "doctor" }).catch((error) => ({ entry: { error } }));
    checks.setAttribute("aria-busy", false);
    fill(checks, entry.error ? messageView("bad", entry.error.message) : checksView(entry.checks));
  };
  poll();
  return h(
    "div.stack.status",
    {},
    notes,
    tiles,
    h(
      "div.columns",
      {},
      h(
        "div.stack",
        {},
        card(t("recent"), null, recent),
        card(t("sessions"), null, sessions),
        card(t("engines"), null, engines),
      ),
      card(t("doctor"), button("plain", t("again"), runDoctor, { id: "again" }), checks),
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
    tile(t("cachedCharacters"), number(cache.textChars)),
    tile(t("cacheHits"), number(cache.hits)),
  );
}

// New calls come in at the top. In a list that is scrolled, the rows on show stay where they are.
function keepingRow(list, redraw) {
  const top = list.firstChild?.scrollTop;
  const row = top && [...list.querySelectorAll("[data-at]")].find((each) => each.offsetTop >= top);
  const offset = row?.offsetTop - top;
  redraw();
  const same = row && list.querySelector(`[data-at="${row.dataset.at}"]`);
  if (same) list.firstChild.scrollTop = same.offsetTop - offset;
}

function recentView(calls) {
  if (!calls.length) return h("p.empty", {}, t("noCalls"));
  const cells = ({ at, tool, host, outcome, elapsed_ms, status_code }) => [
    new Date(at * 1000).toLocaleTimeString(language(), { hourCycle: "h23" }),
    h("code", {}, tool),
    host,
    outcomeView(outcome, status_code),
    t("ms", elapsed_ms),
  ];
  const columns = ["time", "tool", "host", "outcome", "took"].map((name) => t(name));
  const list = table(columns, calls.map(cells), "calls");
  list.querySelectorAll("tbody tr").forEach((row, at) => (row.dataset.at = calls[at].at));
  return list;
}

function outcomeView(outcome, code) {
  const tone = TONES[outcome] ?? "bad";
  const text = [(outcome !== "ok" || !code) && outcome, code && `HTTP ${code}`].filter(Boolean).join(" · ");
  return badge(code >= 400 && tone === "good" ? "warn" : tone, text);
}

function sessionsView(sessions, close) {
  if (!sessions.length) return h("p.empty", {}, t("noSessions"));
  const item = ({ id, url, title, logins, idleMinutes, isBusy }) =>
    h(
      "li",
      {},
      h(
        "div",
        {},
        h("strong", {}, title || url),
        h("p.muted", {}, url),
        h(
          "p.muted",
          {},
          h("code", {}, id),
          " · ",
          isBusy ? t("atWork") : t("idle", idleMinutes),
          logins.length > 0 && ` · ${t("usesLogin", logins.join(", "))}`,
        ),
      ),
      button("plain", t("close"), () => close(id), {
        id: `close-${id}`,
        "aria-label": `${t("close")} ${title || url}`,
      }),
    );
  return h("ul", {}, sessions.map(item));
}

function enginesView(engines) {
  const order = (name) =>
    button("linked", t("notInOrder"), () => navigate({ view: "settings", setting: "search.engines" }), {
      id: `order-${name}`,
      title: t("askedByName"),
    });
  const cells = ({ name, state, isLeftOut }) => [
    h("strong", {}, name),
    [state ?? h("span.muted", {}, t("notAsked")), isLeftOut && [" · ", order(name)]],
  ];
  return table([t("name"), t("state")], engines.map(cells), "engines");
}
