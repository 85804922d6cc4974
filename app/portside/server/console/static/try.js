// The "Try" view: a tool's form, and the result of its last call.
import { entryOf, resultOf } from "./calls.js";
import { button, byId, fill, h } from "./dom.js";
import { formView } from "./form.js";
import { language, t } from "./language.js";
import { formStateOf, isUnanswered, newestResults, resultById, setUnanswered, storeResult } from "./storage.js";
import { messageView } from "./messages.js";
import { replaceRoute, navigate, route } from "./router.js";
import { resultView } from "./result.js";
import { service } from "./service.js";

const view = h("div.try");
const [chooser, state, shown] = [h("div.chooser"), h("div.running", { role: "status" }), h("div.shown")];
const output = h("div.output", {}, shown, state);
// By tool: the call that is under way, and why the last one gave no result.
const requests = new Map();
const failures = new Map();
// What the form on show was made for.
let form = null;
// What the result on show is of.
let drawnPlace = null;

view.append(chooser, output);

export function tryView() {
  showInterrupted(route().tool);
  const { tool, result } = route();
  formStateOf(tool).result = result;
  const pill = ({ name }) =>
    button("pill", name, () => navigate({ tool: name, result: formStateOf(name).result }), {
      id: `tool-${name}`,
      "aria-pressed": name === tool,
    });
  const pills = h("div.pills", { role: "group", "aria-label": t("tools") }, service.tools.map(pill));
  // A result that comes in leaves alone what is being typed.
  if (form?.args !== formStateOf(tool).args || form.language !== language()) {
    form = { args: formStateOf(tool).args, language: language() };
    fill(chooser, pills, formView(tool, run));
  }
  drawResult();
  drawState();
  return view;
}

// The result of the call before must not pass for that of a call which a reload cut short.
function showInterrupted(tool) {
  if (!isUnanswered(tool) || requests.has(tool) || failures.has(tool)) return;
  setUnanswered(tool, false);
  failures.set(tool, t("interrupted"));
  history.pushState({ ...route(), result: null }, "");
}

// `from` is what a call goes on from: see `resultOf`. Its `previous` is the result to which Back leads.
async function run(call, from = {}) {
  const { tool } = route();
  if (requests.has(tool)) return;
  const request = Object.assign(new AbortController(), { progress: {} });
  request.onprogress = (progress) => {
    request.progress = progress;
    drawState();
  };
  requests.set(tool, request);
  failures.delete(tool);
  setUnanswered(tool, true);
  drawState();
  try {
    const result = { ...(await resultOf(call, from, request)), previous: from.previous };
    formStateOf(tool).result = storeResult(result);
    if (entryOf(result).session) newestResults[entryOf(result).session] = formStateOf(tool).result;
    setUnanswered(tool, false);
  } catch (error) {
    failures.set(tool, error.message);
    // A browser may fail the request as it reloads the page, so only the service's own refusal is an answer.
    if (error.error) setUnanswered(tool, false);
  }
  requests.delete(tool);
  if (route().tool !== tool) return;
  if (route().view !== "try") return replaceRoute({ result: formStateOf(tool).result });
  navigate({ result: formStateOf(tool).result });
  bringIntoView();
}

// In another tool's form, as if it had been typed there.
function open(tool, args) {
  formStateOf(tool).args = args;
  navigate({ tool, result: null });
  byId("run").focus();
  run({ tool, args: { ...args } });
}

function bringIntoView() {
  const news = shown.querySelector(":scope > .notice") ?? shown.querySelector(".reading");
  news?.scrollIntoView({ block: "nearest" });
  // What was pressed may be gone with the result that it stood in.
  if (document.activeElement === document.body) (shown.querySelector(".rendered") ?? byId("run")).focus();
}

function drawResult() {
  const { tool, result: id } = route();
  const result = resultById(id);
  const entry = result && entryOf(result);
  const back = () => {
    failures.delete(tool);
    setUnanswered(tool, false);
    navigate({ result: result.previous });
    bringIntoView();
  };
  const actions = {
    run: (call, heading) => run(call, { earlier: result.text, heading, previous: id }),
    open,
    back: Boolean(resultById(result?.previous)) && back,
  };
  // Another text is read from its top. A session's view keeps its place for as long as it is of the same page.
  const place = entry?.session ? `${entry.session} ${entry.finalUrl}` : id;
  if (place !== drawnPlace) for (const pane of shown.querySelectorAll(".text")) pane.scrollTo(0, 0);
  drawnPlace = place;
  const failure = failures.get(tool);
  fill(
    shown,
    failure && messageView("bad", failure),
    result && resultView({ ...result, isOld: Boolean(entry.session) && newestResults[entry.session] !== id }, actions),
    !(result || failure) && h("div.card.empty.intro", {}, h("h2", {}, t("nothingYet")), h("p", {}, t("howToTry"))),
  );
  queueMicrotask(() => showCurrentHeading(shown.querySelector(".outline")));
}

function showCurrentHeading(outline) {
  const top = outline?.querySelector("[aria-current]")?.offsetTop;
  if (top < outline?.scrollTop || top > outline?.scrollTop + outline?.clientHeight - 30)
    outline.scrollTo({ top: top - outline.clientHeight / 2 });
}

function drawState() {
  const request = requests.get(route().tool);
  output.setAttribute("aria-busy", Boolean(request));
  chooser.querySelector("#run").setAttribute("aria-disabled", Boolean(request));
  if (!request) return fill(state);
  // Cancel stays the same node, or a report that came between the press and the release would swallow the click.
  if (state.request !== request || !state.firstChild) {
    const cancel = button("plain", t("cancel"), () => request.abort(), { id: "cancel" });
    fill(state, h("div.card.pending", {}, h("span.spinner"), h("div.doing"), cancel)).request = request;
  }
  const { message, done, total } = request.progress;
  fill(state.querySelector(".doing"), message ?? t("running"), total > 0 && h("progress", { value: done, max: total }));
}
