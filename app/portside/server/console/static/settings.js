// The "Settings" view. Nothing is written until Save.
import { ask } from "./api.js";
import { badge, button, card, fill, h, notice } from "./dom.js";
import { fields, load, patch, staged, valueOf } from "./draft.js";
import { t, words } from "./language.js";
import { row } from "./rows.js";

// Each page's cards. A card holds the settings under its name. A section that is not here joins the last page.
const PAGES = {
  search: ["search", "engines"],
  providers: ["crawl4ai", "crw"],
  guards: ["network"],
  limits: ["fetch", "http", "download", "cache"],
  service: ["server", "browser"],
};
const TESTABLE = ["crawl4ai", "crw"];

const view = h("form.settings", { oninput: refresh, onsubmit: save });
const saveBar = h("div.savebar");
const unfolded = new Set();
let page = "search";
let file = null;
let message = null;

export function settingsView() {
  message = null;
  fill(view);
  ask("settings").then(show, (error) => fill(view, notice("bad", error.message)));
  return view;
}

function show(reply) {
  file = reply;
  load(reply.fields);
  draw();
}

function draw() {
  const turnTo = (name) => () => {
    page = name;
    draw();
    scrollTo(0, 0);
  };
  const pages = Object.keys(PAGES).map((name) =>
    button("page", words().sections[name], turnTo(name), {
      id: `page-${name}`,
      "aria-current": name === page ? "true" : null,
    }),
  );
  fill(
    view,
    h("nav", { "aria-label": t("settings") }, pages),
    h(
      "div.stack",
      {},
      file.notes.map((note) => notice("warn", note)),
      sectionsOn(page).map((section) => (section === "engines" ? enginesCard() : sectionCard(section))),
      h("p.muted.file", {}, t("file"), " ", h("code", {}, file.path)),
      saveBar,
    ),
  );
  drawSaveBar();
}

function sectionsOn(name) {
  const placed = Object.values(PAGES).flat();
  const others = [...fields.keys()].map((key) => key.split(".")[0]).filter((section) => !placed.includes(section));
  return [...PAGES[name], ...(name === "service" ? new Set(others) : [])];
}

const rowsUnder = (prefix) => [...fields.values()].filter(({ key }) => key.startsWith(`${prefix}.`)).map(row);

const sectionCard = (section) =>
  card(words().sections[section] ?? section, null, rowsUnder(section), TESTABLE.includes(section) && tester(section));

function enginesCard() {
  const engine = (name) => {
    const ontoggle = (event) => (event.target.open ? unfolded.add(name) : unfolded.delete(name));
    const endpoint = fields.get(`engines.${name}.endpoint`);
    const hasKey = valueOf(`engines.${name}.api_key`) === "set";
    return h(
      "details.engine",
      { open: unfolded.has(name), ontoggle },
      h(
        "summary",
        { id: `engine-${name}` },
        h("strong", {}, name),
        h("span.muted", {}, endpoint.value || endpoint.default),
        hasKey && badge("good", t("hasKey")),
      ),
      rowsUnder(`engines.${name}`),
      tester(name),
    );
  };
  const names = [...fields.keys()].filter((key) => key.startsWith("engines.")).map((key) => key.split(".")[1]);
  return card(words().sections.engines, null, [...new Set(names)].map(engine));
}

function tester(name) {
  const outcome = h("p.outcome", { role: "status" });
  const test = async () => {
    fill(outcome, h("span.spinner"));
    const { ok, detail } = await ask("test", { name, patch: patch() }).catch((error) => ({ detail: error.message }));
    fill(outcome, badge(ok ? "good" : "bad", t(ok ? "passed" : "failed")), h("span", {}, detail));
  };
  return h("footer.tester", {}, button("plain", t("test"), test, { id: `test-${name}` }), outcome);
}

function refresh() {
  message = null;
  for (const node of view.querySelectorAll(".row")) node.refresh();
  drawSaveBar();
}

function drawSaveBar() {
  const discard = () => {
    staged.clear();
    message = null;
    draw();
    keepFocus();
  };
  fill(
    saveBar,
    message,
    staged.size > 0 &&
      h(
        "div.card.pending",
        {},
        h("span", {}, t("unsaved", staged.size)),
        button("plain", t("discard"), discard, { id: "discard" }),
        h("button.primary", { id: "save" }, t("save")),
      ),
  );
}

// Save and Discard vanish once they are pressed.
function keepFocus() {
  if (!view.contains(document.activeElement)) document.getElementById(`page-${page}`)?.focus({ preventScroll: true });
}

async function save(event) {
  event.preventDefault();
  if (!staged.size) return;
  const sent = new Map(staged);
  try {
    const reply = await ask("save", { patch: patch() });
    // What was typed while the save ran stays staged.
    for (const [key, value] of sent) if (staged.get(key) === value) staged.delete(key);
    message = h("div.notice.good", { role: "status" }, [t("saved"), ...reply.notes].join(" "));
    show(reply);
    keepFocus();
  } catch (error) {
    message = notice("bad", error.message);
    drawSaveBar();
  }
}
