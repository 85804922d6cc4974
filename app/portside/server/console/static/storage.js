// What was typed in Try and what came back. The tab keeps it, so that a reload sends no request again.
import { parseJson } from "./api.js";

const MAX_RESULTS = 30;
// The tab's storage holds about five million characters. Anything longer than this lasts only until a reload.
const MAX_STORED_CHARS = 1_000_000;

const readStored = (name) => parseJson(sessionStorage.getItem(name));
const newFormState = (args = {}) => ({ args, expanded: false, result: null });
const formStates = readStored("formStates") ?? { browse: newFormState({ screenshot: true }) };
const results = new Map();

// One tool's typed arguments, and the id of the result that it showed last.
export const formStateOf = (tool) => (formStates[tool] ??= newFormState());

// Whether the tool's last call was sent and has had no reply.
export const isUnanswered = (tool) => readStored(`unanswered ${tool}`);
export const setUnanswered = (tool, value) => store(`unanswered ${tool}`, value);

// The id of each browse session's newest result.
export const newestResults = (formStateOf("browse").newestResults ??= {});

export function resultById(id) {
  if (results.has(id)) return results.get(id);
  const result = readStored(`result ${id}`);
  const entry = result?.envelope.results[0];
  if (entry?.images) entry.images = readStored(`images ${id}`) ?? entry.images;
  return result;
}

// Returns its id. Images are stored apart, so that they never take the room of a text.
export function storeResult(result) {
  const id = Date.now();
  const { images } = result.envelope.results[0];
  results.set(id, result);
  if (results.size > MAX_RESULTS) results.delete(results.keys().next().value);
  for (const name of storedNames("result ").slice(0, 1 - MAX_RESULTS)) sessionStorage.removeItem(name);
  store(`result ${id}`, result, (name, value) => (images?.includes(value) ? { ...value, data: "" } : value));
  if (images) store(`images ${id}`, images);
  return id;
}

// Oldest first.
const storedNames = (prefix) =>
  Object.keys(sessionStorage)
    .filter((name) => name.startsWith(prefix))
    .sort();

// When the storage is full, old images make room, and then old results.
function store(name, value, replacer) {
  const text = JSON.stringify(value, replacer);
  const evictable = [...storedNames("images "), ...(name.startsWith("images ") ? [] : storedNames("result "))];
  while (text.length <= MAX_STORED_CHARS) {
    try {
      return sessionStorage.setItem(name, text);
    } catch {
      if (!evictable.length) return;
      sessionStorage.removeItem(evictable.shift());
    }
  }
}

addEventListener("pagehide", () => store("formStates", formStates));
