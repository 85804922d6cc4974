// A tool's form, made from its schema.
import { asText, control, isOnePerLine, shapeOf } from "./controls.js";
import { fill, h } from "./dom.js";
import { t, translations } from "./language.js";
import { formStateOf } from "./storage.js";
import { toolNamed } from "./service.js";

const TRAILING = ["cacheId", "timeoutMs"];
const SECOND = { crawl: "query" };
const EXAMPLES = { url: "https://example.com", steps: '[{"do": "click", "on": "Sign in"}]' };

export function formView(tool, run) {
  const saved = formStateOf(tool);
  const declared = toolNamed(tool);
  const { properties } = declared.schema;
  // What stands beside the Run button. The other arguments are folded away.
  const leading = [declared.leading, SECOND[tool]].filter(Boolean);
  const others = Object.keys(properties).filter((name) => !leading.includes(name));
  others.sort((one, other) => TRAILING.indexOf(one) - TRAILING.indexOf(other));
  const count = h("span.badge.accent");
  const recount = () => fill(count, others.filter((name) => name in saved.args).length || null);

  const field = (name) => {
    const shape = shapeOf(properties[name]);
    const onchange = (value) => {
      if (value === undefined || value === shape.default) delete saved.args[name];
      else saved.args[name] = value;
      recount();
    };
    const value = saved.args[name] ?? (shape.type === "boolean" ? shape.default : undefined);
    const help = leading.includes(name) ? null : helpFor(tool, name, shape);
    const attributes = {
      id: `arg-${name}`,
      placeholder: placeholderFor(name, shape),
      "aria-describedby": help ? `help-${name}` : null,
    };
    return h(
      "div.field",
      {},
      h("label", { for: attributes.id }, name),
      control(properties[name], value, onchange, attributes),
      help && h("small", { id: `help-${name}` }, help),
    );
  };
  const onsubmit = (event) => {
    event.preventDefault();
    run({ tool, args: { ...saved.args } });
  };
  const ontoggle = (event) => (saved.expanded = event.target.open);
  const options = h("div.options", {}, others.map(field));
  recount();
  return h(
    "form.card.call",
    { onsubmit },
    h("p.muted", {}, translations().tools[tool] ?? `${declared.summary}.`),
    h("div.lead", {}, leading.map(field), h("button.primary", { id: "run" }, t("run"))),
    others.length > 0 &&
      h("details", { open: saved.expanded, ontoggle }, h("summary", {}, t("options"), count), options),
  );
}

const helpFor = (tool, name, { description }) =>
  description && (translations().arguments[`${tool}.${name}`] ?? translations().arguments[name] ?? description);

function placeholderFor(name, shape) {
  if (shape.enum) return t("byDefault");
  if (isOnePerLine(shape)) return t("onePerLine");
  return EXAMPLES[name] ?? (shape.type === "object" ? '{"name": "value"}' : asText(shape.default));
}
