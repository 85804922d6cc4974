// The service's messages, in which the name of a setting leads to its field.
import { button, notice } from "./dom.js";
import { navigate } from "./router.js";
import { service } from "./service.js";

// Not within a URL or a path.
const DOTTED = /((?<![\w./@-])[a-z]\w*(?:\.[\p{L}\p{N}_-]+)+)/u;

const isSetting = (key) => service.settings.includes(key) || key.startsWith("logins.");

export function linkSettings(message) {
  const open = (key) => button("linked.mention", key, () => navigate({ view: "settings", setting: key }));
  return message.split(DOTTED).map((part, at) => (at % 2 && isSetting(part) ? open(part) : part));
}

export const messageView = (tone, message) => notice(tone, linkSettings(message));
