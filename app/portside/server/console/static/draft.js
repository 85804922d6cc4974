// The settings as saved, and the changes that wait for Save.
import { asText } from "./controls.js";

// Lists of choices whose order matters.
export const ORDERED = ["search.engines", "fetch.escalate"];

// All by dotted key. A staged null puts a setting back to its default, or removes a login.
export const fields = new Map();
export const staged = new Map();
// What the service refused, and the staged changes that a change from elsewhere has overtaken.
export const problems = new Map();
export const conflicts = new Set();
// The service's last reply, with the version on which the staged changes are based.
export const file = {};

export const isUnder = (key, section) => key === section || key.startsWith(`${section}.`);

export const fieldsUnder = (section) => [...fields.values()].filter(({ key }) => isUnder(key, section));

export const namesUnder = (section) => [...new Set(fieldsUnder(section).map(({ key }) => key.split(".")[1]))];

export const valueOf = (key) => (staged.has(key) ? staged.get(key) : fields.get(key).value);

export const problemOf = (key) => problems.get(key) ?? (staged.has(key) ? null : fields.get(key)?.problem);

// Takes in the settings as they are now, and bases the staged changes on them. Returns the keys that have changed.
export function load(reply) {
  const before = new Map(fields);
  Object.assign(file, reply);
  fields.clear();
  for (const field of reply.fields) fields.set(field.key, field);
  const differs = (key) => before.get(key)?.revision !== fields.get(key)?.revision;
  const drafted = (key) => [...staged.keys()].some((each) => each.startsWith("logins.") && isUnder(each, loginOf(key)));
  // A login or a header that is being added is not in the file yet.
  for (const [key, field] of before) if (field.isNew && !fields.has(key) && drafted(key)) fields.set(key, field);
  const changed = [...new Set([...before.keys(), ...fields.keys()])].filter(differs);
  for (const key of [...staged.keys()]) rebase(key, before, changed);
  return before.size ? changed.filter((key) => !before.get(key)?.isNew) : [];
}

const loginOf = (key) => key.split(".", 2).join(".");

function rebase(key, before, changed) {
  const differs = (each) => changed.includes(each);
  const [was, now, mine] = [before.get(key)?.value, fields.get(key)?.value, staged.get(key)];
  // Its login is gone.
  if (!fieldsUnder(key).length) return unstage(key);
  // A login that is to be removed has been edited.
  if (!fields.has(key)) return changed.some((each) => isUnder(each, key)) && conflicts.add(key);
  // A secret was typed for the endpoint that was on show.
  if (fields.get(key)?.endpoint && differs(fields.get(key).endpoint)) return conflicts.add(key);
  // A new endpoint would drop the secret that was just saved for the old one.
  if ([...fields.values()].some((other) => other.endpoint === key && differs(other.key))) return conflicts.add(key);
  if (!differs(key)) return;
  if (!fields.get(key).endpoint && asText(mine) === asText(now)) return unstage(key);
  const areSets = [was, now, mine ?? before.get(key).default].every(Array.isArray) && !ORDERED.includes(key);
  if (!areSets) return conflicts.add(key);
  const wanted = mine ?? before.get(key).default;
  const kept = now.filter((item) => wanted.includes(item) || !was.includes(item));
  stage(key, [...new Set([...kept, ...wanted.filter((item) => !was.includes(item))])]);
}

export function stage(key, value) {
  const field = fields.get(key);
  unstage(key);
  // A secret is never sent here, so an empty one means "as it is".
  const isAsSaved = field.endpoint ? value === undefined : asText(value) === asText(field.value);
  if (!isAsSaved) staged.set(key, value ?? null);
}

export function unstage(key) {
  for (const each of [staged, problems, conflicts]) each.delete(key);
}

export function discard(section = null) {
  const isMeant = (key) => !section || isUnder(key, section);
  for (const key of [...staged.keys(), ...problems.keys()].filter(isMeant)) unstage(key);
  for (const { key, isNew } of [...fields.values()]) if (isNew && isMeant(key)) fields.delete(key);
}

// The fields of a new login, or with `header` that of a login's new header.
export function addLoginFields(name, header = null) {
  for (const field of file.loginTemplate.filter(({ key }) => key.endsWith("*") === Boolean(header))) {
    const key = field.key.replace("*", name).replace("*", header);
    if (!fields.has(key)) fields.set(key, { ...field, key, endpoint: field.endpoint?.replace("*", name), isNew: true });
  }
}

// The service keeps no secret whose endpoint moves without it. A login may lose origins, but not gain one.
export function isDropped({ key, endpoint, value }) {
  if (value !== "set" || staged.has(key)) return value === "set" && staged.get(key) === null;
  const [was, now] = [fields.get(endpoint).value, valueOf(endpoint)];
  return Array.isArray(was) ? Boolean(now?.some((origin) => !was.includes(origin))) : staged.has(endpoint);
}

export function patch() {
  const changes = new Map(staged);
  // The name of a secret's variable is on show, so it need not be typed again for a new origin.
  for (const key of staged.keys()) {
    for (const variable of ["password_env", "totp_secret_env"].map((name) => `${loginOf(key)}.${name}`))
      if (key.endsWith(".origins") && fields.get(variable)?.value) changes.set(variable, valueOf(variable));
  }
  const tree = Object.create(null);
  for (const [key, value] of changes) {
    const names = key.split(".");
    const last = names.pop();
    names.reduce((branch, name) => (branch[name] ??= Object.create(null)), tree)[last] = value;
  }
  return tree;
}

addEventListener("beforeunload", (event) => staged.size && event.preventDefault());
