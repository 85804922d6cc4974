import { ask, takeKey } from "./api.js";
import { button, fill, h } from "./dom.js";
import { language, switchLanguage, t } from "./language.js";
import { settingsView } from "./settings.js";
import { statusView } from "./status.js";
import { tryView } from "./try.js";

// Each view keeps its own state, so that it can be drawn again at any time.
const VIEWS = { try: tryView, settings: settingsView, status: statusView };
const root = document.documentElement;
let view = "try";
let about = null;
let failure = null;

function draw() {
  root.lang = language();
  const content = about
    ? VIEWS[view](about)
    : h("section.card.empty", {}, h("h1", {}, t("noEntry")), h("p", {}, failure));
  fill(document.body, bar(), h("main", {}, content));
}

function bar() {
  const redrawAfter = (change) => () => {
    change();
    draw();
    scrollTo(0, 0);
  };
  const tabs = Object.keys(VIEWS).map((name) =>
    button(
      "tab",
      t(name),
      redrawAfter(() => (view = name)),
      {
        id: `view-${name}`,
        "aria-current": name === view ? "page" : null,
      },
    ),
  );
  return h(
    "header.bar",
    {},
    h("span.brand", {}, h("img", { src: "/console/static/icon.svg", alt: "" }), "Portside"),
    h("nav", { "aria-label": t("views") }, about && tabs),
    h("span.where", {}, about && `${location.host} · v${about.version}`),
    button("quiet", t("otherLanguage"), redrawAfter(switchLanguage), { id: "language" }),
    button("quiet", h("span.theme"), switchTheme, { id: "theme", "aria-label": t("theme"), title: t("theme") }),
  );
}

function switchTheme() {
  const isDark = root.dataset.theme
    ? root.dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
  localStorage.setItem("theme", root.dataset.theme);
}

async function start() {
  takeKey();
  try {
    about = await ask("about");
  } catch (error) {
    [about, failure] = [null, error.message];
  }
  draw();
}

root.dataset.theme = localStorage.getItem("theme") ?? "";
// A restarted service's link, pasted into this tab, differs only in its fragment.
addEventListener("hashchange", start);
start();
