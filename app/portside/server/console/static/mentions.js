// The service's messages, in which the name of a setting leads to its field.
import { button, notice } from "./dom.js";
import { go } from "./places.js";
import { service } from "./service.js";

// Not within a URL or a path.
const DOTTED = /((?<![\w./@-])[a-z]\w*(?:\.[\p{L}\p{N}_-]+)+)/u;

const isSetting = (key) => service.settings.includes(key) || key.startsWith("logins.");

export function withSettings(message) {
  const open = (key) => button("linked.mention", key, () => go({ view: "settings", setting: key }));
  return message.split(DOTTED).map((part, at) => (at % 2 && isSetting(part) ? open(part) : part));
}

export const told = (tone, message) => notice(tone, withSettings(message));
