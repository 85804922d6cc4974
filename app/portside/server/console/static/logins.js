// The stored logins: a card for each, and one that adds another.
import { button, byId, card, fill, h, notice } from "./dom.js";
import { addLoginFields, conflicts, discard, fieldsUnder, namesUnder, staged } from "./draft.js";
import { t, translations } from "./language.js";
import { conflictView, focusOn, row } from "./rows.js";
import { connectionTest } from "./connection_test.js";

export function loginCards(redraw) {
  const add = (name) => {
    addLoginFields(name);
    redraw();
    focusOn(`logins.${name}.origins`);
  };
  const about = h("p.muted.about-logins", {}, t("aboutLogins"));
  return [
    namesUnder("logins").map((name) => loginCard(name, redraw)),
    card(translations().sections.logins, null, about, adder("new-login", t("loginName"), t("addLogin"), add)),
  ];
}

function loginCard(name, redraw) {
  const section = `logins.${name}`;
  const own = fieldsUnder(section);
  const isRemoved = staged.has(section);
  const toggle = () => {
    discard(section);
    if (!isRemoved && !own[0].isNew) staged.set(section, null);
    redraw();
    (byId(`remove-${section}`) ?? byId("new-login")).focus();
  };
  const addHeader = (header) => {
    addLoginFields(name, header);
    redraw();
    focusOn(`${section}.headers.${header}`);
  };
  const action = button("plain", t(isRemoved ? "keep" : "remove"), toggle, { id: `remove-${section}` });
  if (conflicts.has(section))
    return card(
      name,
      null,
      h("div.hint.problem", { role: "alert" }, conflictView(section, t("removalConflict"), redraw)),
    );
  if (isRemoved) return card(name, action, h("div.hint", {}, notice("warn", t("keyRemoved"))));
  const isHeader = ({ key }) => key.startsWith(`${section}.headers.`);
  return card(
    name,
    action,
    own.toSorted((one, other) => isHeader(one) - isHeader(other)).map(row),
    adder(`new-header-${name}`, t("headerName"), t("addHeader"), addHeader),
    connectionTest(section, section, t("testLogin")),
  );
}

// Asks for a name. What is typed here is no change of a setting, and Enter does not save.
function adder(id, placeholder, label, add) {
  const problem = h("div.problem", { role: "alert" });
  const submit = () => {
    const name = input.value.trim();
    if (/^[\p{L}\p{N}_-]{1,64}$/u.test(name)) add(name);
    else fill(problem, t("badName"));
  };
  const onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    submit();
  };
  const input = h("input", {
    type: "text",
    id,
    placeholder,
    "aria-label": placeholder,
    autocomplete: "off",
    onkeydown,
  });
  return h("div.adder", {}, input, button("plain", label, submit, { id: `${id}-add` }), problem);
}
