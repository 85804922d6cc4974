// The stored logins: a card for each, and one that adds another.
import { ask } from "./api.js";
import { badge, button, byId, card, fill, h, notice } from "./dom.js";
import { addLoginFields, conflicts, discard, fieldsUnder, file, namesUnder, staged } from "./draft.js";
import { language, t, translations } from "./language.js";
import { conflictView, focusOn, row } from "./rows.js";
import { refreshSettings } from "./saving.js";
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
    signInState(name),
    own.toSorted((one, other) => isHeader(one) - isHeader(other)).map(row),
    adder(`new-header-${name}`, t("headerName"), t("addHeader"), addHeader),
    connectionTest(section, section, t("testLogin")),
  );
}

// Of the login as it is saved. A new one has none.
function signInState(name) {
  const { since, failure } = file.signIns[name] ?? {};
  if (since === undefined) return null;
  const problem = h("div.problem", { role: "alert" }, failure);
  const forget = () => ask("forget", { name }).then(refreshSettings, (error) => fill(problem, error.message));
  const when = since && new Date(since * 1000).toLocaleString(language(), { dateStyle: "medium", timeStyle: "short" });
  return h(
    "div.sign-in",
    { id: `sign-in-${name}` },
    since && !failure ? badge("good", t("signedIn")) : badge(failure ? "warn" : "neutral", t("notSignedIn")),
    h("span.muted", {}, since && !failure ? t("signedInSince", when) : t("signInByHand", `portside login ${name}`)),
    Boolean(since || failure) && button("plain", t("forget"), forget, { id: `forget-${name}` }),
    problem,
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
