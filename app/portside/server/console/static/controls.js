// Form controls, chosen by a JSON schema. Each reports its value to `onchange`; an empty one reports undefined.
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
  const oninput = ({ target }) => onchange(target.value.trim() ? parsed(shape.type, target.value) : undefined);
  const shared = { oninput, spellcheck: "false", autocomplete: "off", autocapitalize: "off", ...attributes };
  // Several types, as in a request's body, mean a text of any length.
  if (shape.type === "object" || schema.anyOf?.length > 2) return h("textarea", { rows: 2, ...shared }, asText(value));
  const inputmode = { integer: "numeric", number: "decimal" }[shape.type];
  return h("input", { type: "text", inputmode, value: asText(value), ...shared });
}

// What does not parse stays text, and the service's own error then names the field.
function parsed(type, text) {
  if (type === "array")
    return text
      .split(/[,，]/)
      .map((item) => item.trim())
      .filter(Boolean);
  if (type === "string") return text;
  const bare = type === "object" ? text : text.replace(/(?<=\d)[,_ ](?=\d{3}\b)/g, "");
  try {
    return JSON.parse(bare);
  } catch {
    return text;
  }
}

export function asText(value) {
  if (Array.isArray(value)) return value.join(", ");
  return typeof value === "object" && value ? JSON.stringify(value) : String(value ?? "");
}
