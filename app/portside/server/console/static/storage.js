// What was typed in Try and what came back. The tab keeps it, so that a reload sends no request again.
import { parseJson } from "./api.js";

const MAX_RESULTS = 30;

const readStored = (name) => parseJson(sessionStorage.getItem(name));
const newFormState = (args = {}) => ({ args, expanded: false, result: null });
const formStates = readStored("formStates") ?? { browse: newFormState({ screenshot: true }) };
const results = new Map();

// One tool's typed arguments, and the id of the result that it showed last.
export const formStateOf = (tool) => (formStates[tool] ??= newFormState());

export const resultById = (id) => results.get(id) ?? readStored(`result ${id}`);

// Returns its id.
export function storeResult(result) {
  const id = Date.now();
  results.set(id, result);
  if (results.size > MAX_RESULTS) results.delete(results.keys().next().value);
  store(`result ${id}`, result);
  return id;
}

// The storage is small, so older results make room. One that is too large by itself lasts only until a reload.
function store(name, value) {
  const names = Object.keys(sessionStorage).filter((each) => each.startsWith("result "));
  const [oldest] = names.sort();
  if (names.length > MAX_RESULTS) sessionStorage.removeItem(oldest);
  try {
    sessionStorage.setItem(name, JSON.stringify(value));
  } catch {
    if (!oldest) return;
    sessionStorage.removeItem(oldest);
    store(name, value);
  }
}

addEventListener("pagehide", () => store("formStates", formStates));
