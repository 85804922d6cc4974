// What kind of control an element is, what it is called, and how it stands.
(() => {
  const INPUTS = {
    button: "button", submit: "button", reset: "button", image: "button", checkbox: "checkbox", radio: "radio",
    password: "password", file: "file", range: "slider", color: "color", number: "number",
    date: "date", time: "time", month: "month", week: "week", "datetime-local": "datetime",
  };
  const ROLES = {
    button: "button", link: "link", checkbox: "checkbox", radio: "radio", switch: "switch", tab: "tab",
    menuitem: "menuitem", menuitemcheckbox: "checkbox", menuitemradio: "radio", option: "option", treeitem: "treeitem",
    combobox: "combobox", textbox: "textbox", searchbox: "textbox", slider: "slider", spinbutton: "number",
  };
  // They keep their real field out of sight.
  const EDITORS = ".CodeMirror, .monaco-editor[role=code], .ace_editor";
  const STATES = {
    "aria-checked": { true: "checked", mixed: "mixed" }, "aria-selected": { true: "selected" },
    "aria-pressed": { true: "pressed" }, "aria-expanded": { true: "open", false: "closed" },
    "aria-current": { page: "current", true: "current" }, "aria-disabled": { true: "disabled" },
    "aria-invalid": { true: "invalid" }, "aria-required": { true: "required" },
  };
  const tidy = (text) => (text ?? "").replace(/[\s\u200b]+/g, " ").trim();
  const isField = (element) => ["input", "textarea", "select"].includes(element.localName);

  function roleOf(element) {
    const tag = element.localName, declared = ROLES[element.getAttribute("role")];
    if (tag === "input") {
      return INPUTS[element.type] ?? (declared === "combobox" || element.list ? "combobox" : "textbox");
    }
    if (tag === "select") return "select";
    const isEditor = element.isContentEditable && !element.parentElement?.isContentEditable;
    if (tag === "textarea" || isEditor || element.matches(EDITORS)) return "textbox";
    if (declared) return declared === "textbox" && element.ariaReadOnly === "true" ? null : declared;
    if ((tag === "a" || tag === "area") && element.hasAttribute("href")) return "link";
    return tag === "button" || tag === "summary" ? "button" : null;
  }

  // A label's own words, without those of a field inside it.
  const wordsOf = (label) =>
    label.querySelector("select, textarea")
      ? [...label.childNodes].map((node) => (node.nodeType === 3 ? node.data : isField(node) ? "" : wordsOf(node))).join(" ")
      : label.innerText ?? label.textContent;

  // The best first. `text` is what it shows.
  function namesOf(element, role, text) {
    const root = element.getRootNode(), attribute = (name) => element.getAttribute(name);
    const referred = (attribute("aria-labelledby") ?? "").split(" ").map((id) => root.getElementById(id));
    const labels = [...(element.labels ?? [])].map(wordsOf).join(" ");
    const given = [referred.filter((each) => each && each !== element).map(wordsOf).join(" "), attribute("aria-label")];
    const icon = element.querySelector("img[alt], [aria-label], [title], svg title");
    const shown = element.localName === "input" && role === "button" ? element.value || attribute("alt") || element.type : text;
    const isWordy = /\p{L}/u.test(shown) || role === "link";
    const names = [
      ...(role === "combobox" || !isWordy ? [labels, ...given, shown] : [shown, labels, ...given]),
      attribute("placeholder"), attribute("aria-placeholder"), attribute("data-placeholder"), attribute("title"),
      attribute("data-tooltip-content"), attribute("data-tooltip"), attribute("alt"),
    ].map((name) => tidy(name).replace(/ \[.\]$/, "")).filter(Boolean);
    const iconName = icon && ["alt", "aria-label", "title"].map((name) => icon.getAttribute(name)).find(Boolean);
    // Words for screen readers, and the tooltip of a box that holds nothing else.
    const spoken = !isField(element) && element.innerText?.length < 80 && element.innerText;
    const around = element.parentElement?.childElementCount === 1 && element.parentElement.getAttribute("title");
    const lastResort = tidy(spoken || around || iconName || icon?.textContent || "") ||
      attribute("name") || attribute("id") || attribute("href") ||
      element.querySelector("img")?.getAttribute("src")?.match(/([\w-]+)\.\w+$/)?.[1];
    return names.length ? [...new Set(names)] : [lastResort || drawnAs(element)];
  }

  // An icon's class is often all that tells what a button does.
  function drawnAs(element) {
    const classes = [element.querySelector("svg, i"), element].map((each) => each?.getAttribute("class")).join(" ");
    return classes.match(/\b(?:octicon|icon|fa|bi|mdi|lucide)-([a-z-]{3,})/)?.[1] ?? tidy(element.getAttribute("class")).split(" ")[0];
  }

  function valueOf(element, role, text) {
    if (["password", "checkbox", "radio", "button", "file"].includes(role)) return "";
    if (element.localName === "select") return [...element.selectedOptions].map((option) => tidy(option.label)).join(", ");
    if (isField(element)) return element.value;
    if (role === "textbox") return element.CodeMirror?.getValue() ?? element.innerText.trim();
    return element.getAttribute("aria-valuetext") ?? element.getAttribute("aria-valuenow") ?? (role === "combobox" ? text : "");
  }

  function statesOf(element, role) {
    const states = Object.entries(STATES).map(([name, words]) => words[element.getAttribute(name)]);
    if (element.localName === "summary") states.push(element.parentElement?.open ? "open" : "closed");
    if (element.matches(":disabled")) states.push("disabled");
    if (isField(element)) {
      const isTicked = role === "checkbox" || role === "radio";
      states.push(isTicked && (element.checked ? "checked" : "unchecked"), role === "password" && element.value && "filled");
      states.push(element.required && "required", element.readOnly && "read-only", element.multiple && "multiple");
      states.push(element.matches(":user-invalid") && "invalid");
    }
    return [...new Set(states.filter(Boolean))];
  }

  return { tidy, isField, roleOf, namesOf, valueOf, statesOf };
})()
