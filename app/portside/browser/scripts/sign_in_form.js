// The sign-in form among a reader's controls, or null: see `Form` in login.py.
(reader) => {
  const NAME = /user|mail|login|account|identifier|name|用户|账号|邮箱/i;
  const SENDS = /^\W*(sign|log) ?(in|on)\W*$|^\W*(next|continue|submit|enter|ok|go|anmelden|weiter|connexion|登\s*录|下一步)/i;
  const shown = [...reader.shown].map(([number, { element }]) => ({ number, element }));
  const inputs = shown.filter(({ element }) => element.localName === "input" && !element.disabled && !element.readOnly);
  const isText = ({ element }) => ["text", "email", "tel"].includes(element.type);
  const hints = ({ element }) => [element.type, element.autocomplete, element.name, element.id, element.placeholder, element.labels[0]?.textContent].join();
  const isButton = ({ element }) => element.matches("button, [role=button], input:is([type=submit], [type=button], [type=image])");
  const words = ({ element }) => element.innerText || element.value || "";
  const within = (field, some) => some.filter(({ element }) => (element.form ?? null) === field.element.form);

  // A form that asks for several passwords makes or changes one.
  const passwords = inputs.filter(({ element }) => element.type === "password");
  const alone = passwords.filter((each) => within(each, passwords).length === 1);
  const password = alone.find(({ element }) => element.autocomplete !== "new-password") ?? alone[0];
  const texts = inputs.filter(isText);
  let name;
  if (password) {
    const before = within(password, inputs.slice(0, inputs.indexOf(password))).filter(isText);
    name = before.findLast(({ element }) => element.autocomplete.includes("username")) ?? before.findLast((each) => NAME.test(hints(each))) ?? before.at(-1);
  } else {
    const isOnlyField = (field) => within(field, shown.filter((each) => texts.includes(each) || each.element.localName === "textarea")).length === 1;
    name = texts.find((each) => NAME.test(hints(each)) && !/search|newsletter|subscribe/i.test(hints(each)) && isOnlyField(each));
  }
  const field = password ?? name;
  if (!field) return null;

  const form = field.element.form, later = within(field, shown.slice(shown.indexOf(field))).filter(isButton);
  const button = later.find((each) => SENDS.test(words(each))) ?? (form && later.find(({ element }) => element.type === "submit"));
  // Enter sends the form by its first button, even a hidden one.
  const senders = button ? [button.element] : [...document.querySelectorAll("[formaction]")].filter((each) => form && each.form === form);
  const actions = [form?.getAttribute("action"), ...senders.map((each) => each.getAttribute("formaction"))];
  return {
    name: name?.number ?? null,
    password: password?.number ?? null,
    button: button?.number ?? null,
    targets: actions.filter((action) => action && !/^\s*javascript:/i.test(action)).map((action) => new URL(action, document.baseURI).href),
  };
}
