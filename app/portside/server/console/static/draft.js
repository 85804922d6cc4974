// The settings as saved, and the changes that wait for Save.
import { asText } from "./controls.js";

// By dotted key. A null puts the setting back to its default.
export const staged = new Map();
export const fields = new Map();

export function load(list) {
  fields.clear();
  for (const field of list) fields.set(field.key, field);
}

export const valueOf = (key) => (staged.has(key) ? staged.get(key) : fields.get(key).value);

export function stage(key, value) {
  const field = fields.get(key);
  // A secret is never sent here, so an empty one means "as it is".
  const isAsSaved = field.endpoint ? value === undefined : asText(value) === asText(field.value);
  if (isAsSaved) staged.delete(key);
  else staged.set(key, value ?? null);
}

// The service drops a secret when its endpoint moves without it.
export function isDropped({ key, endpoint, value }) {
  return value === "set" && (staged.has(key) ? staged.get(key) === null : staged.has(endpoint));
}

export function patch() {
  const tree = {};
  for (const [key, value] of staged) {
    const names = key.split(".");
    const last = names.pop();
    names.reduce((branch, name) => (branch[name] ??= {}), tree)[last] = value;
  }
  return tree;
}

addEventListener("beforeunload", (event) => staged.size && event.preventDefault());
