// Staged changes on their way to the service, which takes them only on top of the version that the page shows.
import { ask } from "./api.js";
import { conflicts, file, isUnder, load, patch, problems, staged } from "./draft.js";
import { t } from "./language.js";

const MAX_TRIES = 3;
let redraw;
let sending = 0;
// Counts the saves and tests, since settings that were read before one ended may be older than its reply.
let turn = 0;

export const onChangeElsewhere = (listener) => (redraw = listener);

// Takes in what was changed in another tab or by hand.
export async function refreshSettings() {
  const asked = turn;
  const reply = await ask("settings");
  if (asked === turn && !sending) applyChanges(reply);
}

function applyChanges(reply) {
  const summaryOf = ({ version, notes, fields, signIns }) => JSON.stringify([version, notes, fields, signIns]);
  if (summaryOf(reply) !== summaryOf(file)) redraw(load(reply));
}

// Only a conflict within `section` stands in the way, if one is given. The reply has what was `sent`.
export async function send(action, body = {}, section = null) {
  sending++;
  try {
    for (let tries = 1; ; tries++) {
      if ([...conflicts].some((key) => !section || isUnder(key, section))) throw new Error(t("settleConflicts"));
      try {
        const sent = new Map(staged);
        return { ...(await ask(action, { ...body, patch: patch(), version: file.version })), sent };
      } catch (error) {
        for (const [key, problem] of Object.entries(error.problems ?? {})) problems.set(key, problem);
        if (!error.isStale || tries === MAX_TRIES) throw error;
      }
      applyChanges(await ask("settings"));
    }
  } finally {
    sending--;
    turn++;
  }
}
