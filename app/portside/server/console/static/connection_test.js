// "Test connection". Its outcome stands only as long as the values that were tested do.
import { badge, button, fill, h } from "./dom.js";
import { fieldsUnder, isUnder, valueOf } from "./draft.js";
import { verdict } from "./entries.js";
import { t } from "./language.js";
import { linkSettings } from "./messages.js";
import { notifyChange } from "./rows.js";
import { send } from "./saving.js";

const outcomes = new Map();

export function connectionTest(section, name, label = t("test")) {
  const values = () => JSON.stringify(fieldsUnder(section).map(({ key, revision }) => [valueOf(key), revision]));
  const outcome = h("p.outcome", { role: "status", id: `outcome-${name}` });
  const record = (found) => {
    outcomes.set(section, found);
    // The page may have been drawn again meanwhile.
    notifyChange(document.querySelector(".settings"));
  };
  const test = async () => {
    const tested = values();
    if (outcomes.get(section)?.isRunning) return;
    record({ values: tested, isRunning: true });
    const isAtField = ({ problems = {} }) => Object.keys(problems).some((key) => isUnder(key, section));
    const refused = (error) => ({ refusal: isAtField(error) ? t("mendFirst") : error.message });
    const found = await send("test", { name }, section).catch(refused);
    record({ ...found, values: found.refusal ? values() : tested });
  };
  const node = h("footer.connection-test.live", {}, button("plain", label, test, { id: `test-${name}` }), outcome);
  node.refresh = () => {
    const { ok, detail, refusal, isRunning, values: tested } = outcomes.get(section) ?? {};
    if (isRunning) return fill(outcome, h("span.spinner"));
    if (tested !== values()) return fill(outcome);
    fill(
      outcome,
      refusal ? badge("warn", t("notTested")) : verdict(ok),
      h("span", {}, linkSettings(refusal ?? detail)),
    );
  };
  return node;
}
