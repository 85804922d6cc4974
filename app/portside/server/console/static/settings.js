// The "Settings" view. Nothing is written until Save.
import { badge, button, byId, card, fill, h } from "./dom.js";
import { conflicts, discard, fields, fieldsUnder, file, isUnder, load, problemOf, staged } from "./draft.js";
import { enginesCard } from "./engines.js";
import { t, translations } from "./language.js";
import { loginCards } from "./logins.js";
import { messageView, linkSettings } from "./messages.js";
import { replaceRoute, navigate, route } from "./router.js";
import { focusOn, row } from "./rows.js";
import { refreshSettings, onChangeElsewhere, send } from "./saving.js";
import { connectionTest } from "./connection_test.js";

// Each page's cards. A card holds the settings under its name. A section that is not here joins the last page.
const PAGES = {
  search: ["search", "engines"],
  providers: ["crawl4ai", "crw"],
  guards: ["network"],
  logins: ["logins"],
  reading: ["fetch", "ocr", "semantic"],
  tools: ["crawl", "library", "browse", "http", "download"],
  service: ["server", "cache", "browser"],
};
const CARDS = { engines: enginesCard, logins: loginCards };
const TESTABLE = ["crawl4ai", "crw"];
const REFRESH_MS = 2000;

const view = h("form.settings", { oninput: edited, onsubmit: save });
const [menu, errors, saveBar] = [h("nav"), h("div.errors"), h("div.savebar")];
let message = null;
let changedElsewhere = [];
let isSaving = false;

export function settingsView() {
  if (!view.isConnected) message = null;
  const { setting } = route();
  if (setting) replaceRoute({ page: pageOf(setting) });
  if (fields.size) draw();
  const shown = fields.size ? Promise.resolve() : watch();
  shown.then(() => (setting ? focusOn(fieldsUnder(setting)[0]?.key) : scrollTo(0, 0))).then(watch);
  return view;
}

function watch() {
  return refreshSettings().then(
    () => fill(errors),
    (error) => {
      if (errors.textContent !== error.message) fill(errors, messageView("bad", error.message));
      if (!fields.size) fill(view, errors);
    },
  );
}

onChangeElsewhere((keys) => {
  if (keys.length) [changedElsewhere, message] = [keys, null];
  draw();
});
setInterval(() => view.isConnected && !document.hidden && watch(), REFRESH_MS);
addEventListener("focus", () => view.isConnected && watch());

const pageOf = (key) => Object.keys(PAGES).find((page) => PAGES[page].some((each) => isUnder(key, each))) ?? "service";

const invalidKeys = () =>
  [...new Set([...fields.keys(), ...conflicts])].filter((key) => problemOf(key) || conflicts.has(key));

function draw() {
  const sections = new Set([...PAGES[route().page], ...[...fields.keys()].map((key) => key.split(".")[0])]);
  const cards = [...sections]
    .filter((section) => pageOf(section) === route().page && (section in CARDS || fieldsUnder(section).length))
    .map((section) => CARDS[section]?.(draw) ?? sectionCard(section));
  const focused = document.activeElement.id;
  const content = h(
    "div.stack",
    {},
    errors,
    changedElsewhere.length > 0 &&
      messageView("neutral", t("changedElsewhere", changedElsewhere.slice(0, 8).join(", "))),
    file.notes.map((note) => messageView("warn", note)),
    cards,
    h("p.muted.file", {}, t("file"), " ", h("code", {}, file.path)),
    saveBar,
  );
  fill(view, menu, content);
  refresh();
  // The bar and the buttons within rows have only now been made.
  if (document.activeElement === document.body) byId(focused)?.focus({ preventScroll: true });
}

const sectionCard = (section) =>
  card(
    translations().sections[section] ?? section,
    null,
    fieldsUnder(section).map(row),
    TESTABLE.includes(section) && connectionTest(section, section),
  );

function edited() {
  message = null;
  refresh();
}

function refresh() {
  for (const node of view.querySelectorAll(".live")) node.refresh();
  drawMenu();
  drawSaveBar();
}

function drawMenu() {
  const item = (page) => {
    const count = invalidKeys().filter((key) => pageOf(key) === page).length;
    const mark = count > 0 && Object.assign(badge("bad", count), { title: t("toMend", count) });
    const isChanged = [...staged.keys()].some((key) => pageOf(key) === page);
    return button(
      isChanged ? "page.changed" : "page",
      [translations().sections[page], mark],
      () => navigate({ page }),
      {
        id: `page-${page}`,
        "aria-current": page === route().page ? "true" : null,
      },
    );
  };
  menu.setAttribute("aria-label", t("settings"));
  fill(menu, Object.keys(PAGES).map(item));
}

function drawSaveBar() {
  const discardAll = () => {
    discard();
    message = null;
    draw();
    keepFocus();
  };
  const count = invalidKeys().length;
  const state = count
    ? h(
        "span",
        { role: "alert" },
        button("linked.problem", t("toMend", count), showFirstInvalid, { id: "show-invalid" }),
      )
    : h("span", {}, t("unsaved", staged.size));
  const buttons = [
    button("plain", t("discard"), discardAll, { id: "discard" }),
    h("button.primary", { id: "save" }, t("save")),
  ];
  fill(saveBar, message, staged.size > 0 && h("div.card.pending", {}, state, buttons));
}

// The first on this page, else the first of all.
function showFirstInvalid() {
  const setting = invalidKeys().find((key) => pageOf(key) === route().page) ?? invalidKeys()[0];
  navigate({ setting });
}

// Save and Discard vanish once they are pressed.
function keepFocus() {
  if (!view.contains(document.activeElement)) byId(`page-${route().page}`)?.focus({ preventScroll: true });
}

async function save(event) {
  event.preventDefault();
  if (!staged.size || isSaving) return;
  isSaving = true;
  try {
    const { sent, saveNotes, ...reply } = await send("save");
    // What was typed while the save ran stays staged.
    const later = [...staged].filter(([key, value]) => sent.get(key) !== value);
    discard();
    load(reply);
    for (const [key, value] of later) if (fields.has(key)) staged.set(key, value);
    message = h("div.notice.good", { role: "status" }, linkSettings([t("saved"), ...saveNotes].join(" ")));
    changedElsewhere = [];
    draw();
    keepFocus();
  } catch (error) {
    const isAtFields = invalidKeys().length > 0 && (error.problems || conflicts.size > 0);
    message = isAtFields ? null : messageView("bad", error.message);
    if (isAtFields && route().view === "settings") showFirstInvalid();
    else refresh();
  }
  isSaving = false;
}
