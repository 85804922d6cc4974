// Form controls, chosen by a JSON schema. Each reports its value to `onchange`; an empty one reports undefined.
import { parseJson } from "./api.js";
import { h } from "./dom.js";

export const shapeOf = (schema) => ({ ...schema.anyOf?.[0], ...schema });

export function control(schema, value, onchange, attributes) {
  const shape = shapeOf(schema);
  if (shape.type === "boolean") {
    const oninput = (event) => onchange(event.target.checked);
    return h("input.switch", { type: "checkbox", role: "switch", checked: value === true, oninput, ...attributes });
  }
  if (shape.enum) {
    const choices = shape.default == null && attributes.placeholder != null ? ["", ...shape.enum] : shape.enum;
    const options = choices.map((choice) =>
      h("option", { value: choice, selected: choice === (value ?? shape.default) }, choice || attributes.placeholder),
    );
    const oninput = (event) => onchange(event.target.value || undefined);
    return h("select", { ...attributes, placeholder: null, oninput }, options);
  }
  const oninput = ({ target }) => onchange(target.value.trim() ? parsed(shape, target.value) : undefined);
  const shared = { oninput, spellcheck: "false", autocomplete: "off", autocapitalize: "off", ...attributes };
  if (isOnePerLine(shape)) return h("textarea", { rows: 2, ...shared }, value?.join("\n"));
  // Several types, as in a request's body, mean a text of any length.
  if (isJson(shape) || schema.anyOf?.length > 2) return h("textarea", { rows: 2, ...shared }, asText(value));
  const inputmode = { integer: "numeric", number: "decimal" }[shape.type];
  return h("input", { type: "text", inputmode, value: asText(value), ...shared });
}

// Its items may hold commas.
export const isOnePerLine = (shape) => shape["x-repeated"] === true;

const isJson = ({ type, items }) => type === "object" || Boolean(items?.$ref);

// What does not parse stays text, and the service's own error then names the field.
function parsed(shape, text) {
  if (isJson(shape)) {
    try {
      return parseJson(text);
    } catch {
      return text;
    }
  }
  if (shape.type === "array")
    return text
      .split(isOnePerLine(shape) ? "\n" : /[,，、]/)
      .map((item) => item.trim())
      .filter(Boolean);
  if (shape.type === "string") return text;
  const bare = text
    .normalize("NFKC")
    .trim()
    .replace(/(?<=\d)[,_ ](?=\d{3}\b)/g, "");
  // 25.000 is twenty-five to some, and twenty-five thousand to others.
  return /^-?\d+(\.\d+)?$/.test(bare) && !/^[1-9]\d{0,2}\.\d{3}$/.test(bare) ? Number(bare) : text;
}

export function asText(value) {
  if (Array.isArray(value) && value.every((item) => typeof item !== "object")) return value.join(", ");
  return typeof value === "object" && value ? JSON.stringify(value) : String(value ?? "");
}
