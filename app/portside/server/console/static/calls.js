// From a call to the result that is shown, with the outline of its text. An id that has expired is renewed.
import { ask } from "./api.js";
import { toolNamed } from "./service.js";

const PROGRESS_MS = 400;
const MAX_SLICE = 20000;

export const entryOf = (result) => result.envelope.results[0];

export function sectionCall(cacheId, { offset, end }) {
  return { tool: "fetch", args: { cacheId, offset, limit: Math.min(end - offset, MAX_SLICE) } };
}

// The same call for the page that follows. The page names it, so typed headers go along only within one origin.
export function pageCall({ tool, args }, url) {
  const { cacheId, offset, headers, section, pages, ...kept } = args;
  const isSameOrigin = URL.canParse(url) && args.url?.startsWith(`${new URL(url).origin}/`);
  return onlyReads(args) && { tool, args: { ...kept, ...(isSameOrigin && headers && { headers }), url } };
}

// A result's `text` says where it is from: the call that first gave it, and its id, digest and outline. `earlier` is
// the text that this call goes on with, and `heading` the item of its outline that was chosen.
export async function resultOf(call, { earlier, heading }, request) {
  const result = await send(call, request);
  const entry = entryOf(result);
  result.records = await recordsOf(entry, request);
  if (!earlier || !call.args.cacheId) return { ...result, text: await textOf(call, result, request) };
  if (entry.error?.code === "cache_miss" && isRepeatable(earlier.call)) return renewed(call, earlier, heading, request);
  const isNew = entry.cacheId && (entry.cacheId !== earlier.cacheId || (entry.kind === "fetch" && !earlier.outline));
  return { ...result, text: isNew ? await textOf(earlier.call, result, request) : earlier };
}

const onlyReads = ({ method, body }) => /^(GET|HEAD)$/i.test(method ?? (body ? "POST" : "GET"));

const isRepeatable = ({ tool, args }) =>
  !args.cacheId && (toolNamed(tool).safeToRepeat || (tool === "http_request" && onlyReads(args)));

async function renewed(call, earlier, heading, request) {
  const again = await send(earlier.call, request);
  const text = await textOf(earlier.call, again, request);
  if (entryOf(again).error) return { ...again, text: earlier };
  const renewal = text.digest === earlier.digest ? "renewed" : "renewedChanged";
  // A text that is short by now comes whole, and has no id.
  if (!text.cacheId) return { ...again, text, renewal };
  const moved = heading && nearestWithTitle(heading, text.outline ?? []);
  const nextCall = moved
    ? sectionCall(text.cacheId, moved)
    : { ...call, args: { ...call.args, cacheId: text.cacheId } };
  return { ...(await send(nextCall, request)), text, renewal };
}

function nearestWithTitle({ title, offset }, outline) {
  const distance = (other) => Math.abs(other.offset - offset);
  return outline.filter((other) => other.title === title).sort((one, other) => distance(one) - distance(other))[0];
}

// A model first gets only the structure of a page's list. A person sees the list.
async function recordsOf({ kind, tables, endpoints, selected, cacheId }, { signal }) {
  if (kind !== "data" || tables || endpoints.find(({ path }) => path === selected)?.source !== "records") return null;
  const args = { cacheId, api: selected, fields: ["[]"] };
  return (await ask("internal_call", { tool: "fetch_data", args }, signal)).entry.tables?.[0];
}

async function textOf(call, result, { signal }) {
  const { kind, cacheId, outline } = entryOf(result);
  const text = { call, cacheId, digest: result.digest, outline };
  if (kind !== "fetch" || !cacheId || outline) return text;
  const { entry: listed } = await ask("internal_call", { tool: "fetch", args: { cacheId, outline: true } }, signal);
  return { ...text, outline: listed.outline ?? [] };
}

async function send(call, { signal, onprogress }) {
  const ticket = String(Math.random());
  const report = () => ask("progress", { ticket }).then(onprogress, () => {});
  const timer = setInterval(report, PROGRESS_MS);
  try {
    return { call, ...(await ask("call", { ...call, ticket }, signal)) };
  } finally {
    clearInterval(timer);
  }
}
