import { t } from "./language.js";

// The key comes in the link's fragment, which no server sees. It leaves the address bar, and lasts as long as the tab.
export function takeKey() {
  if (location.hash.length < 2) return;
  sessionStorage.setItem("key", location.hash.slice(1));
  history.replaceState(history.state, "", "/");
}

export async function ask(action, body = {}, signal = null) {
  let response, text;
  try {
    const headers = { Authorization: `Bearer ${sessionStorage.getItem("key")}` };
    response = await fetch(`/console/${action}`, { method: "POST", headers, body: JSON.stringify(body), signal });
    text = await response.text();
  } catch (error) {
    throw new Error(t(error.name === "AbortError" ? "cancelled" : "unreachable"));
  }
  if (response.status === 401) throw new Error(t("locked"));
  if (response.status >= 500) throw new Error(`HTTP ${response.status}`);
  const reply = parseJson(text);
  if (reply.error) throw Object.assign(new Error(reply.error), reply);
  return reply;
}

export const parseJson = (text) => JSON.parse(text, keepDigits);

// A long id in a page's data has more digits than a JavaScript number holds.
const keepDigits = (key, value, context) =>
  context && Number.isInteger(value) && !Number.isSafeInteger(value) ? JSON.rawJSON(context.source) : value;

// For a POSIX shell. The token is named, never written.
export function curlLine(call, needsToken) {
  const token = needsToken ? ' -H "Authorization: Bearer $PORTSIDE_TOKEN"' : "";
  const quoted = JSON.stringify(call).replaceAll("'", "'\\''");
  return `curl -s ${location.origin}/invoke${token} -d '${quoted}'`;
}
