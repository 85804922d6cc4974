// A browse session: its view, whose controls make the next step, and a form for any other step.
import { button, byId, h, notice } from "./dom.js";
import { t } from "./language.js";
import { toolNamed } from "./service.js";

// Its number, its role, and then its label, value and state. A page's own bracket is escaped.
const CONTROL = /(?<!\\)(\[\d+ \w+(?: = "(?:\\.|[^"\\])*"|\\.|[^\]\\])*\])/;
const TYPED = "textbox password combobox date time datetime month week number slider color".split(" ");

// With an offset, the whole view comes back, and not only what changed.
const stepCall = (session, steps) => ({ tool: "browse", args: { session, steps, offset: 0, screenshot: true } });

// Whether the view's controls can be used.
export const isOpen = ({ kind, session, error }, { call, isOld }) =>
  kind === "browse" && Boolean(session) && !isOld && (Boolean(error) || call.args.steps?.at(-1)?.do !== "close");

export function sessionView(entry, result, { run }) {
  const drafts = new Map();
  const control = (text) => {
    const [, on, role] = text.match(/\[(\d+) (\w+)/);
    const needsText = role === "select" ? "select" : TYPED.includes(role) && "type";
    const use = () =>
      needsText ? prepare(needsText, on, role, drafts) : run(stepCall(entry.session, [{ do: "click", on }]));
    return button("control", text.slice(1, -1), use, { "data-number": on });
  };
  const parts = entry.content.split(CONTROL);
  return [
    result.isOld && notice("warn", t("oldView"), " ", lookAgain(entry.session, run)),
    h("div.view", {}, isOpen(entry, result) ? parts.map((part, at) => (at % 2 ? control(part) : part)) : parts),
  ];
}

const lookAgain = (session, run) =>
  button("linked", t("lookAgain"), () => run(stepCall(session, [])), { id: "look-again" });

// `drafts` has the text that was typed for each control and not sent, so that none shows up for another.
function prepare(action, on, role, drafts) {
  const [target, text] = [byId("step-on"), byId("step-text")];
  drafts.set(target.value, text.value);
  byId("step-do").value = action;
  target.value = on;
  text.value = drafts.get(on) ?? "";
  text.type = role === "password" ? "password" : "text";
  text.focus();
}

export function stepForm({ session }, { run, open }) {
  const actions = toolNamed("browse").schema.$defs.Step.properties.do.enum;
  const options = actions.map((action) => h("option", { value: action }, action));
  const input = (name, label) =>
    h("input", { type: "text", id: `step-${name}`, placeholder: label, "aria-label": label, autocomplete: "off" });
  const [action, on, text, find] = [
    h("select", { id: "step-do", "aria-label": t("stepAction") }, options),
    input("on", t("stepOn")),
    input("text", t("stepText")),
    input("find", t("stepFind")),
  ];
  const onsubmit = (event) => {
    event.preventDefault();
    // Typing nothing empties a field.
    const hasText = text.value || action.value === "type";
    const step = { do: action.value, ...(on.value && { on: on.value }), ...(hasText && { text: text.value }) };
    if (find.value && step.do === "type") step.find = find.value;
    run(step.do === "close" ? closeCall : stepCall(session, [step]));
  };
  const closeCall = { tool: "browse", args: { session, steps: [{ do: "close" }] } };
  return h(
    "form.step",
    { onsubmit },
    h("div.parts", {}, action, on, text, h("button.plain", { id: "step" }, t("doStep")), find),
    h(
      "div.others",
      {},
      lookAgain(session, run),
      button("linked", t("fetchSession"), () => open("fetch", { session }), { id: "fetch-session" }),
      button("linked", t("closeSession"), () => run(closeCall), { id: "close-session" }),
    ),
  );
}
