// One setting as a row: what it is on the left, its control on the right.
import { asText, control } from "./controls.js";
import { badge, button, fill, h } from "./dom.js";
import { isDropped, stage, staged, valueOf } from "./draft.js";
import { t, words } from "./language.js";

// Lists of choices whose order matters.
const ORDERED = ["search.engines", "fetch.escalate"];

// Any change bubbles up as an "input" event, on which the view calls each row's `refresh`.
export function row(field) {
  const { key, schema, variable } = field;
  const name = key.split(".").at(-1);
  const [label, help] = words().settings[key] ?? words().settings[name] ?? [schema.title ?? name, schema.description];
  // A variable would override a saved value. Its secret can still be typed, to confirm a new endpoint.
  const attributes = {
    id: `set-${key}`,
    disabled: Boolean(variable) && !field.endpoint,
    "aria-labelledby": `label-${key}`,
  };
  const state = h("div.state");
  const node = h(
    ORDERED.includes(key) ? "div.row.tall" : "div.row",
    {},
    h(
      "div.what",
      {},
      h("label", { id: `label-${key}`, for: attributes.id }, label),
      h("code", {}, key),
      help && h("small", {}, help),
    ),
    h("div.how", {}, (schema.items?.enum ? choices : field.endpoint ? secret : plain)(field, attributes), state),
  );
  node.refresh = () => {
    node.classList.toggle("changed", staged.has(key));
    fill(
      state,
      variable && badge("neutral", t("fromVariable", variable)),
      field.needsRestart && staged.has(key) && badge("warn", t("needsRestart")),
      field.endpoint && secretState(field),
    );
  };
  node.refresh();
  return node;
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
  if (isDropped(field)) return badge("warn", t(staged.has(key) ? "keyRemoved" : "keyDropped"));
  const remove = () => {
    stage(key, null);
    const input = document.getElementById(`set-${key}`);
    input.focus();
    announce(input.parentNode);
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
    announce(list);
  };
  const draw = () => {
    const chosen = [...new Set(valueOf(key))];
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

const announce = (node) => node.dispatchEvent(new Event("input", { bubbles: true }));
