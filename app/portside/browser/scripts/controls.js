// An element's role as a control, its names, its value and its states.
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
  const STATES = {
    "aria-checked": { true: "checked", mixed: "mixed", false: "unchecked" }, "aria-selected": { true: "selected" },
    "aria-pressed": { true: "pressed" }, "aria-expanded": { true: "open", false: "closed" },
    "aria-current": { page: "current", true: "current", step: "current", date: "current" },
    "aria-disabled": { true: "disabled" }, "aria-invalid": { true: "invalid" }, "aria-required": { true: "required" },
  };
  // Without ARIA, a class is all that records the highlight that a person sees.
  const HIGHLIGHTED = /(?:^|\s)(?:is-|\w+--?|\w+-state-)?(?:active|selected|checked)(?:\s|$)/;
  const HUES = [[15, "red"], [45, "orange"], [70, "yellow"], [165, "green"], [200, "cyan"], [260, "blue"], [290, "purple"], [340, "magenta"], [361, "red"]];
  // A framework's root listens to every kind of event, for all that it holds.
  const MAX_EVENT_TYPES = 20;
  const fields = include("fields"), listeners = window[Symbol.for("portside.page")]?.listeners;

  const tidy = (text) => (text ?? "").replace(/[\s\u200b]+/g, " ").trim();
  const isField = (element) => ["input", "textarea", "select"].includes(element.localName);

  function listensTo(element, types) {
    const known = listeners?.get(element);
    return types.some((type) => element[`on${type}`] || (known?.has(type) && known.size <= MAX_EVENT_TYPES));
  }

  // Whether the element, or one close around it, moves its content itself when the wheel turns.
  function takesWheel(element) {
    for (let above = element; above && above !== document.body; above = above.parentElement) {
      if (above.scrollHeight > above.clientHeight + 1 && /auto|scroll/.test(getComputedStyle(above).overflowY)) return false;
      if (listensTo(above, ["wheel"]) || (above === element && [...above.children].some((child) => listensTo(child, ["wheel"])))) return true;
    }
    return false;
  }

  // A slider with no role is an empty box that takes the focus, and is placed along its track by a percentage.
  function positionOnTrack(element) {
    const isHandle = element.getAttribute("tabindex") === "0" && !element.textContent.trim();
    return (isHandle && [element.style.left, element.style.bottom].find((place) => place.endsWith("%"))) || "";
  }

  function roleOf(element) {
    const tag = element.localName, declared = ROLES[element.getAttribute("role")];
    if (tag === "input") {
      if (element.type === "checkbox" && declared === "switch") return declared;
      return INPUTS[element.type] ?? (declared === "combobox" || element.list ? "combobox" : "textbox");
    }
    if (tag === "select") return "select";
    const isEditor = element.isContentEditable && (tag === "body" || !element.parentElement?.isContentEditable);
    if (tag === "textarea" || fields.sectionsOf(element).length || (isEditor && declared !== "number")) return "textbox";
    if (declared) return declared === "textbox" && element.ariaReadOnly === "true" ? null : declared;
    if ((tag === "a" || tag === "area") && element.hasAttribute("href")) return "link";
    return tag === "button" || tag === "summary" ? "button" : positionOnTrack(element) ? "slider" : null;
  }

  // A label's own words, without those of a field inside it.
  const wordsOf = (label) =>
    label.querySelector("select, textarea")
      ? [...label.childNodes].map((node) => (node.nodeType === 3 ? node.data : node.nodeType !== 1 || isField(node) ? "" : wordsOf(node))).join(" ")
      : label.innerText ?? label.textContent;

  // What a picture or a part of a drawing is called.
  const captionOf = (element) => tidy(
    element.getAttribute("alt") || element.getAttribute("aria-label") || element.getAttribute("title") ||
    (element instanceof SVGElement && element.querySelector(":scope > title")?.textContent) ||
    (element.getAttribute("role") === "img" && labelledBy(element)) || "");

  function labelledBy(element) {
    const labels = (element.getAttribute("aria-labelledby") ?? "").split(" ").map((id) => element.getRootNode().getElementById(id));
    return labels.filter((each) => each && each !== element).map((each) => each.ariaLabel || wordsOf(each)).join(" ");
  }

  // The best first. `text` is what it shows.
  function namesOf(element, role, text) {
    const attribute = (name) => element.getAttribute(name);
    const labels = [...(element.labels ?? [])].map(wordsOf).join(" "), given = [labelledBy(element), attribute("aria-label")];
    const shown = element.localName === "input" && role === "button" ? element.value || attribute("alt") || element.type : role === "slider" ? "" : text;
    const isWordy = /\p{L}/u.test(shown) || role === "link";
    const names = [
      ...(role === "slider" ? given : []),
      ...(role === "combobox" || role === "slider" || !isWordy ? [labels, ...given, shown] : [shown, labels, ...given]),
      attribute("placeholder"), attribute("aria-placeholder"), attribute("data-placeholder"), captionOf(element),
      attribute("title"), attribute("data-tooltip-content"), attribute("data-tooltip"),
      element.localName === "body" ? window.frameElement?.title || "editor" : "",
    ].map((name) => tidy(name).replace(/ \[.\]$/, "")).filter(Boolean);
    return names.length ? [...new Set(names)] : [fallbackName(element, role)];
  }

  function fallbackName(element, role) {
    const attribute = (name) => element.getAttribute(name), takesText = role === "textbox" && !isField(element);
    const icon = !takesText && element.querySelector("img[alt], [aria-label], [title], svg:has(> title)");
    // Words for screen readers, and the tooltip of a box that holds nothing else.
    const spoken = roleOf(element) && !isField(element) && !takesText && element.innerText?.length < 80 && element.innerText;
    const around = element.parentElement?.childElementCount === 1 && element.parentElement.getAttribute("title");
    const words = tidy(spoken || around || (icon && captionOf(icon)) || "");
    if (words || takesText) return words || attribute("id") || "editor";
    const isInput = isField(element) || role === "combobox" || role === "slider";
    const isTriangle = element.localName === "polygon" && element.points.length === 3;
    const shape = element.ownerSVGElement && (isTriangle ? "triangle" : element.localName);
    const classes = isInput ? "" : tidy(attribute("class")).split(" ").slice(0, 2).join(" ").slice(0, 40);
    const href = attribute("href")?.replace(/^(#|javascript:.*)$/, "");
    const name = shape || (!isInput && iconName(element)) || attribute("name") || attribute("id") || href || classes;
    const picture = isInput ? "" : pictureName(element);
    const colour = element.firstElementChild || isField(element) || element.matches("button, [tabindex]") ? "" : colourOf(element);
    return tidy(`${colour} ${name} ${name.includes(picture) ? "" : picture}`);
  }

  // The name of the file that it shows, which may change with its state.
  function pictureName(element) {
    const style = getComputedStyle(element), image = element.localName === "img" ? element : element.querySelector("img");
    const isSprite = /[1-9]\d*px/.test(style.backgroundPosition);
    const source = image?.getAttribute("src") ?? `${style.content} ${isSprite ? "" : style.backgroundImage}`;
    return source.includes("data:") ? "" : source.match(/([\w-]{1,30})\.(?:png|svg|gif|jpe?g|webp)\b/)?.[1] ?? "";
  }

  // An icon's class is often all that tells what a button does.
  function iconName(element) {
    const icon = element.querySelector("svg, i, span[class]"), classes = [icon, element].map((each) => each?.getAttribute("class")).join(" ");
    const known = classes.match(/\b(?:octicon|icon|fa|bi|mdi|lucide)-(?!only|solid|regular)([a-z][a-z\d-]{2,})/)?.[1];
    return known ?? icon?.getAttribute("data-icon");
  }

  // A swatch or a shape is known by its colour.
  function colourOf(element) {
    const style = getComputedStyle(element), colour = element.ownerSVGElement ? style.fill : style.backgroundColor;
    if (!colour.startsWith("rgb(")) return "";
    const [red, green, blue] = colour.match(/\d+/g).map(Number), most = Math.max(red, green, blue);
    if (most - Math.min(red, green, blue) < 30) return most < 60 ? "black" : most > 235 ? "white" : "grey";
    const hue = (Math.atan2(Math.sqrt(3) * (green - blue), 2 * red - green - blue) * 180 / Math.PI + 360) % 360;
    return HUES.find(([end]) => hue < end)[1];
  }

  // The value, and whether it is only a part of a longer one.
  function valueOf(element, role, text) {
    if (["password", "checkbox", "radio", "switch", "button"].includes(role)) return {};
    if (role === "file") return { value: [...element.files].map((file) => file.name).join(", ") };
    if (role === "select") return { value: [...element.selectedOptions].map(optionLabel).join(", ") };
    if (isField(element) || role === "textbox") {
      const state = fields.read(element);
      return state.kind ? state : { value: element.innerText.trim() };
    }
    const position = role === "slider" && positionOnTrack(element);
    const value = element.ariaValueNow ?? (position ? `${+parseFloat(position).toFixed(1)}%` : role === "combobox" ? text : "");
    const spoken = element.ariaValueText;
    return { value: spoken && value && !spoken.includes(value) ? `${value} (${spoken})` : spoken || value };
  }

  const optionLabel = (option) => [option.closest("optgroup")?.label, option.label].map(tidy).filter(Boolean).join(" > ");

  function statesOf(element, role) {
    const states = Object.entries(STATES).map(([name, words]) => words[element.getAttribute(name)]);
    const item = element.matches("li > :only-child") ? element.parentElement : null;
    if (!states.some(Boolean) && !isField(element) && HIGHLIGHTED.test(`${element.getAttribute("class")} ${item?.className}`)) states.push("selected");
    if (element.localName === "summary") states.push(element.parentElement?.open ? "open" : "closed");
    if (element.matches(":disabled")) states.push("disabled");
    if (role === "slider") {
      const [least, most] = isField(element) ? [element.min || 0, element.max || 100] : [element.ariaValueMin, element.ariaValueMax];
      states.push(most && `${least ?? 0} to ${most}`, isField(element) && element.ariaValueText !== element.value && element.ariaValueText);
    }
    if (!isField(element)) return [...new Set(states.filter(Boolean))];
    const isToggle = element.type === "checkbox" || element.type === "radio";
    const toggle = isToggle && (element.indeterminate ? "mixed" : element.checked ? "checked" : "unchecked");
    return [...new Set([
      ...states.filter((state) => !(isToggle && /checked$/.test(state))), toggle, role === "password" && element.value && "filled",
      element.required && "required", element.readOnly && "read-only", element.multiple && "multiple",
      element.matches(":user-invalid") && "invalid",
    ].filter(Boolean))];
  }

  return { fields, tidy, isField, listensTo, takesWheel, roleOf, captionOf, colourOf, namesOf, valueOf, optionLabel, statesOf };
})()
