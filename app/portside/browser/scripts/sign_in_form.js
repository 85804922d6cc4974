// The sign-in form or the prompt for a one-time code among a reader's controls, or null: see `Form` in sessions/login_form.py.
(reader) => {
  const NAME = /user|mail|login|account|identifier|identity|name|用户|账号|邮箱/i;
  const SENDS = /^\W*(sign|log) ?(in|on)\W*$|^\W*(next|continue|submit|enter|ok|go|verify|anmelden|weiter|connexion|登\s*录|下一步|验证)/i;
  const CODE = /one-?.?time|(?<![a-z])[th]?otp|otp(?![a-z])|otp.?(code|token|input|field)|2fa|mfa|two.?(factor|step)|passcode|authenticat(or|ion.?code)|(verification|security).?code|动态[码口]/i;
  const MAYBE_CODE = /code|token|\bpin\b|验证码/i;
  const NOT_CODE = /search|captcha|post(al)?.?code|zip|promo|coupon|voucher|country|recovery|backup|scratch/i;
  const ASKS_FOR_CODE = /verif|\d.digit|(enter|type) (the|your|a) code|code (from|sent|we)|验证/i;
  const shown = [...reader.shown].map(([number, { element }]) => ({ number, element }));
  const inputs = shown.filter(({ element }) => element.localName === "input" && !element.disabled && !element.readOnly);
  const isText = ({ element }) => ["text", "email", "tel", "number"].includes(element.type);
  const hints = ({ element }) =>
    [element.type, element.autocomplete, element.name, element.id, element.placeholder, element.ariaLabel, element.labels[0]?.textContent].join();
  const isButton = ({ element }) => element.matches("button, [role=button], input:is([type=submit], [type=button], [type=image])");
  const words = ({ element }) => element.innerText || element.value || "";
  const within = (field, some) => some.filter(({ element }) => (element.form ?? null) === field.element.form);
  const typed = inputs.filter((each) => isText(each) || each.element.type === "password");
  const isOnlyField = (field) =>
    within(field, shown.filter((each) => typed.includes(each) || each.element.localName === "textarea")).length === 1;

  function codeFields() {
    const isBox = ({ element }) => element.maxLength === 1 || (element.clientWidth < 80 && element.matches("[inputmode=numeric], [type=tel], [type=number]"));
    const boxes = typed.filter(isBox), text = document.body.innerText.slice(0, 3000);
    // Narrow fields for numbers may as well be a timesheet's.
    const isAsked = CODE.test(text) || ASKS_FOR_CODE.test(text) || boxes.every((each) => each.element.maxLength === 1 || CODE.test(hints(each)));
    if (isAsked && boxes.length >= 4 && boxes.length <= 10 && within(boxes[0], typed).length === boxes.length) return boxes;
    const fields = typed.filter((each) => !NOT_CODE.test(hints(each)));
    const isPrompt = CODE.test(text) || ASKS_FOR_CODE.test(text) || shown.length <= 3;
    const found = fields.find((each) => CODE.test(hints(each))) ?? fields.find((each) => isPrompt && MAYBE_CODE.test(hints(each)) && isOnlyField(each));
    return found ? [found] : [];
  }

  let code = codeFields(), name;
  // A form that asks for several passwords makes or changes one.
  const passwords = typed.filter((each) => each.element.type === "password" && !code.includes(each));
  const alone = passwords.filter((each) => within(each, passwords).length === 1);
  const password = alone.find(({ element }) => element.autocomplete !== "new-password") ?? alone[0];
  const texts = typed.filter((each) => isText(each) && !code.includes(each));
  if (password) {
    const before = within(password, texts).filter((each) => typed.indexOf(each) < typed.indexOf(password));
    name = before.findLast(({ element }) => element.autocomplete.includes("username")) ?? before.findLast((each) => NAME.test(hints(each))) ?? before.at(-1);
    code = within(password, code);
  } else if (!code.length) {
    name = texts.find((each) => NAME.test(hints(each)) && !/search|newsletter|subscribe/i.test(hints(each)) && isOnlyField(each));
  }
  const field = password ?? code.at(-1) ?? name;
  if (!field) return null;

  const form = field.element.form, later = within(field, shown.slice(shown.indexOf(field))).filter(isButton);
  const button = later.find((each) => SENDS.test(words(each))) ?? (form && later.find(({ element }) => element.type === "submit"));
  // Enter sends the form by its first button, even a hidden one.
  const senders = button ? [button.element] : [...document.querySelectorAll("[formaction]")].filter((each) => form && each.form === form);
  const actions = [form?.getAttribute("action"), ...senders.map((each) => each.getAttribute("formaction"))];
  return {
    name: name?.number ?? null,
    password: password?.number ?? null,
    code: code.map(({ number }) => number),
    button: button?.number ?? null,
    label: words(button || later[0] || { element: {} }).trim(),
    targets: actions.filter((action) => action && !/^\s*javascript:/i.test(action)).map((action) => new URL(action, document.baseURI).href),
  };
}
