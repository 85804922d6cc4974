// What was typed in Try and what came back. The tab keeps it, so that a reload sends no request again.
import { parseJson } from "./api.js";

const MOST_RESULTS = 30;

const recalled = (name) => parseJson(sessionStorage.getItem(name));
const newBench = (args = {}) => ({ args, unfolded: false, result: null });
const benches = recalled("benches") ?? { browse: newBench({ screenshot: true }) };
const results = new Map();

// One tool's typed arguments, and the id of the result that it showed last.
export const benchOf = (tool) => (benches[tool] ??= newBench());

export const resultById = (id) => results.get(id) ?? recalled(`result ${id}`);

// Returns its id.
export function remember(result) {
  const id = Date.now();
  results.set(id, result);
  if (results.size > MOST_RESULTS) results.delete(results.keys().next().value);
  store(`result ${id}`, result);
  return id;
}

// The storage is small, so older results make room. One that is too large by itself lasts only until a reload.
function store(name, value) {
  const names = Object.keys(sessionStorage).filter((each) => each.startsWith("result "));
  const [oldest] = names.sort();
  if (names.length > MOST_RESULTS) sessionStorage.removeItem(oldest);
  try {
    sessionStorage.setItem(name, JSON.stringify(value));
  } catch {
    if (!oldest) return;
    sessionStorage.removeItem(oldest);
    store(name, value);
  }
}

addEventListener("pagehide", () => store("benches", benches));
