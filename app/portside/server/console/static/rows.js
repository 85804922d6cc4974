// One setting as a row: what it is on the left, its control on the right.
import { asText, control, shapeOf } from "./controls.js";
import { badge, button, byId, fill, h } from "./dom.js";
import { conflicts, fields, isDropped, ORDERED, problemOf, stage, staged, unstage, valueOf } from "./draft.js";
import { t, translations } from "./language.js";

// Any change bubbles up as an "input" event, on which the view calls the `refresh` of each ".live" node.
export const notifyChange = (node) => node?.dispatchEvent(new Event("input", { bubbles: true }));

export function row(field) {
  const { key, schema, variable } = field;
  const [label, help] = wordsFor(field);
  // A variable would override a saved value. Its secret can still be typed, to confirm a new endpoint.
  const attributes = {
    id: `set-${key}`,
    disabled: Boolean(variable) && (!field.endpoint || key.startsWith("logins.")),
    "aria-labelledby": `label-${key}`,
    "aria-describedby": `problem-${key}`,
  };
  const input = () => (schema.items?.enum ? choices : field.endpoint ? secret : plain)(field, attributes);
  const [holder, state, errors] = [h("div.input", {}, input()), h("div.state"), h("div.problem")];
  errors.id = attributes["aria-describedby"];
  const node = h(
    ORDERED.includes(key) ? "div.row.live.tall" : "div.row.live",
    { id: `row-${key}` },
    h(
      "div.what",
      {},
      h("label", { id: `label-${key}`, for: attributes.id }, label),
      h("code", {}, key),
      help && h("small", {}, help),
    ),
    h("div.how", {}, holder, state, errors),
  );
  const redraw = () => {
    fill(holder, input());
    focusOn(key);
    notifyChange(node);
  };
  node.refresh = () => {
    const isWrong = Boolean(problemOf(key)) || conflicts.has(key);
    node.classList.toggle("changed", staged.has(key));
    node.classList.toggle("wrong", isWrong);
    holder.firstChild.setAttribute("aria-invalid", isWrong);
    fill(
      errors,
      conflicts.has(key) ? conflictView(key, conflictText(field), redraw) : problemOf(key) && problemText(field),
    );
    fill(
      state,
      variable && badge("neutral", t("fromVariable", variable)),
      field.needsRestart && staged.has(key) && badge("warn", t("needsRestart")),
      field.endpoint && secretState(field),
    );
  };
  return node;
}

// Brings a row on screen, clear of the bars above and below.
export function focusOn(key) {
  const node = byId(`row-${key}`);
  node?.closest("details")?.setAttribute("open", "");
  node?.querySelector("input, select, textarea").focus({ preventScroll: true });
  node?.scrollIntoView({ block: node.offsetHeight > innerHeight / 2 ? "end" : "center" });
}

function wordsFor({ key, schema }) {
  const [section, , kind] = key.split(".");
  const name = key.split(".").at(-1);
  if (section === "logins" && kind === "headers") return [t("header", name)];
  const { settings } = translations();
  return settings[key] ?? settings[name] ?? [schema.title ?? name, schema.description];
}

// The service speaks English. What a number must be is known here too.
function problemText({ key, schema }) {
  const { type, minimum, maximum } = shapeOf(schema);
  if (type === "number") return t("positiveNumber");
  if (type !== "integer") return t("invalid", problemOf(key));
  return Number.isSafeInteger(maximum) ? t("wholeNumberTo", minimum, maximum) : t("wholeNumber", minimum);
}

function conflictText({ key, value, endpoint }) {
  if (!endpoint) return t("conflict", asText(value) || t("empty"));
  if (!staged.get(key)) return t("secretConflict");
  return t("endpointConflict", asText(fields.get(endpoint).value || fields.get(endpoint).default) || t("empty"));
}

// `onresolved` is called once the staged change has been kept or dropped.
export function conflictView(key, text, onresolved) {
  const resolve = (keepsMine) => () => {
    if (keepsMine) conflicts.delete(key);
    else unstage(key);
    onresolved();
  };
  return [
    h("p", {}, text),
    button("plain", t("keepMine"), resolve(true), { id: `mine-${key}` }),
    button("plain", t("dropMine"), resolve(false), { id: `theirs-${key}` }),
  ];
}

function plain({ key, schema, default: fallback }, attributes) {
  const placeholder = schema.enum ? null : asText(fallback);
  return control(schema, valueOf(key), (value) => stage(key, value), { placeholder, ...attributes });
}

function secret({ key, schema, value }, attributes) {
  const hidden = { type: "password", autocomplete: "new-password", placeholder: value === "set" ? "••••••••" : "" };
  return control(schema, staged.get(key), (typed) => stage(key, typed), { ...hidden, ...attributes });
}

function secretState(field) {
  const { key, value, variable } = field;
  if (staged.get(key)) return badge("accent", t("newKey"));
  const isLogin = key.startsWith("logins.");
  if (isDropped(field) && !(isLogin && variable))
    return badge("warn", t(staged.has(key) ? "keyRemoved" : isLogin ? "secretAgain" : "keyDropped"));
  const remove = () => {
    stage(key, null);
    focusOn(key);
    notifyChange(byId(`row-${key}`));
  };
  if (value !== "set") return badge("neutral", t("notSet"));
  return [badge("good", t("set")), !variable && button("linked", t("remove"), remove)];
}

function choices({ key, schema }, { id, disabled, ...labelled }) {
  const isOrdered = ORDERED.includes(key);
  const list = h(isOrdered ? "ol.choices.ordered" : "ul.choices", labelled);
  const change = (chosen) => {
    stage(key, chosen);
    draw();
    notifyChange(list);
  };
  const draw = () => {
    const chosen = [...new Set([valueOf(key) ?? []].flat())];
    const item = (name) => {
      const at = chosen.indexOf(name);
      const onchange = () => change(at < 0 ? [...chosen, name] : chosen.toSpliced(at, 1));
      const box = h("input", { type: "checkbox", id: `${id}-${name}`, checked: at >= 0, disabled, onchange });
      const mover = (phrase, arrow, to) => {
        const isPossible = !disabled && to in chosen;
        const move = () => isPossible && change(chosen.toSpliced(at, 1).toSpliced(to, 0, name));
        const attributes = {
          id: `${id}-${name}-${phrase}`,
          "aria-label": t(phrase, name),
          "aria-disabled": !isPossible,
        };
        return button("quiet", arrow, move, attributes);
      };
      return h(
        "li",
        {},
        h("label", {}, box, name),
        isOrdered && at >= 0 && [mover("up", "↑", at - 1), mover("down", "↓", at + 1)],
      );
    };
    fill(list, [...new Set([...(isOrdered ? chosen : []), ...schema.items.enum])].map(item));
  };
  draw();
  return list;
}
