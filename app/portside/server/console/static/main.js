import { ask, takeKey } from "./api.js";
import { button, fill, h } from "./dom.js";
import { language, switchLanguage, t } from "./language.js";
import { navigate, route, onNavigate } from "./router.js";
import { service } from "./service.js";
import { settingsView } from "./settings.js";
import { statusView } from "./status.js";
import { tryView } from "./try.js";

// Each view keeps its own state, so that it can be drawn again at any time.
const VIEWS = { try: tryView, settings: settingsView, status: statusView };
const root = document.documentElement;
const [top, main] = [h("header.bar"), h("main")];
let failure = null;

function draw() {
  root.lang = language();
  fill(top, bar());
  const content = failure
    ? h("section.card.empty", {}, h("h1", {}, t("noEntry")), h("p", {}, failure))
    : VIEWS[route().view]();
  if (content === main.firstChild) return;
  fill(main, content);
  scrollTo(0, 0);
}

function bar() {
  const tab = (view) =>
    button("tab", t(view), () => navigate({ view }), {
      id: `view-${view}`,
      "aria-current": view === route().view ? "page" : null,
    });
  const translate = () => {
    switchLanguage();
    draw();
  };
  return [
    h("span.brand", {}, h("img", { src: "/console/static/icon.svg", alt: "" }), "Portside"),
    h("nav", { "aria-label": t("views") }, !failure && Object.keys(VIEWS).map(tab)),
    h("span.where", {}, !failure && `${location.host} · v${service.version}`),
    button("quiet", t("otherLanguage"), translate, { id: "language" }),
    button("quiet", h("span.theme"), switchTheme, { id: "theme", "aria-label": t("theme"), title: t("theme") }),
  ];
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
    Object.assign(service, await ask("about"));
    failure = null;
  } catch (error) {
    failure = error.message;
  }
  onNavigate(draw);
  draw();
}

// The second click of a double click, or a key that is held, would send a request twice or skip a part.
function ignoreRepeats(event) {
  const isRepeat = event.type === "click" ? event.detail > 1 : event.repeat && event.key === "Enter";
  if (!isRepeat || !event.target.closest("button, input[type=text]") || event.target.closest(".ordered")) return;
  event.preventDefault();
  event.stopPropagation();
}

root.dataset.theme = localStorage.getItem("theme") ?? "";
document.body.append(top, main);
for (const type of ["click", "keydown"]) main.addEventListener(type, ignoreRepeats, { capture: true });
// A restarted service's link, pasted into this tab, differs only in its fragment.
addEventListener("hashchange", start);
start();
