// Reads and edits whatever takes text: inputs, rich text, code editors, and dates that are typed in sections.
(() => {
  const MONOSPACE = /mono|courier|consol|menlo/i;
  // An empty stretch this tall in an editor stands for lines that are not drawn.
  const UNDRAWN_PX = 200;
  const isNative = (element) => element.localName === "input" || element.localName === "textarea";

  function sectionsOf(element) {
    const found = element.getAttribute("role") === "group" ? [...element.querySelectorAll("[role=spinbutton]:not(input)")] : [];
    return found.length > 1 && found.every((each) => each.closest("[role=group]") === element) ? found : [];
  }

  // No behaviour gives an editor's undrawn lines without moving its selection, so those that offer them are asked.
  const modelText = (element) =>
    element.CodeMirror?.getValue?.() ?? element.env?.editor?.getValue?.() ??
    (element.cmView ?? element.cmTile?.root)?.view?.state.doc.toString();

  // The visible box of a code editor that takes its keys through this hidden field, or null.
  function editorAround(field) {
    if (!(field.localName === "textarea" || field.editContext) || field.ariaHidden === "true") return null;
    const style = getComputedStyle(field), box = field.getBoundingClientRect();
    if (!field.checkVisibility({ visibilityProperty: true })) return null;
    const isClear = style.opacity === "0" || style.color === "rgba(0, 0, 0, 0)";
    if (!(field.editContext || box.width <= 20 || (isClear && box.height < 40) || field.parentElement?.offsetHeight === 0)) return null;
    let root = field.parentElement;
    while (root && (root.offsetWidth < 60 || root.offsetHeight < 12)) root = root.parentElement;
    const isCode = root && root !== document.body &&
      (modelText(root) !== undefined || MONOSPACE.test(`${field.style.fontFamily} ${getComputedStyle(root).fontFamily}`));
    return isCode ? root : null;
  }

  // The lines that such an editor has drawn, in the order in which they stand.
  function drawnLines(root) {
    const rows = (box) => [...box.children].filter((child) => child.localName === "div");
    const holder = [...root.querySelectorAll("div")].filter((box) => getComputedStyle(box).cursor === "text")
      .reduce((best, box) => (!best || rows(box).length > rows(best).length ? box : best), null);
    const lines = (holder ? rows(holder) : []).map((line) => [line.getBoundingClientRect(), line.textContent]);
    if (!lines.length) return { value: root.innerText.trim(), isPartial: false };
    lines.sort(([first], [second]) => first.top - second.top);
    const [first, last] = [lines[0][0], lines.at(-1)[0]], all = holder.getBoundingClientRect();
    const fillsView = last.bottom >= root.getBoundingClientRect().bottom - 1 && all.bottom > last.bottom + last.height;
    return {
      value: lines.map(([, text]) => text).join("\n").replaceAll("\u00a0", " "),
      isPartial: fillsView || first.top - all.top > 2 * first.height,
    };
  }

  // The text of an editable element, a line for each block, and for each character its [node, offset] or null.
  function flatten(root) {
    const characters = [], places = [];
    let hasStarted = false, needsBreak = false;
    const put = (character, place = null) => {
      if (needsBreak && hasStarted) characters.push("\n"), places.push(null);
      [hasStarted, needsBreak] = [true, false];
      if (character) characters.push(character), places.push(place);
    };
    (function walk(element, keepsSpaces) {
      for (const node of element.childNodes) {
        if (node.nodeType === Node.TEXT_NODE) {
          for (let at = 0; at < node.data.length; at++) {
            const character = node.data[at], collapses = !keepsSpaces && " \t\n\r".includes(character);
            if ("\ufeff\u200b".includes(character) || (collapses && (needsBreak || !hasStarted || characters.at(-1) === " "))) continue;
            put(collapses || character === "\u00a0" ? " " : character, [node, at]);
          }
        } else if (node.localName === "br") {
          put(node.nextSibling ? "\n" : "");
        } else if (node.nodeType === Node.ELEMENT_NODE) {
          const style = getComputedStyle(node), isBlock = !/^(inline|contents)/.test(style.display);
          const isPlaceholder = !node.isContentEditable && (node.ariaHidden === "true" || style.pointerEvents === "none");
          if (style.display === "none" || isPlaceholder) continue;
          needsBreak ||= isBlock;
          walk(node, /^(pre|break)/.test(style.whiteSpace));
          needsBreak ||= isBlock;
        }
      }
    })(root, /^(pre|break)/.test(getComputedStyle(root).whiteSpace));
    return { text: characters.join(""), places };
  }

  function hasUndrawnLines(element) {
    const isGap = (child) => child.offsetHeight > UNDRAWN_PX && !child.firstChild && !child.isContentEditable && child.localName === "div";
    return parseFloat(getComputedStyle(element).paddingTop) > UNDRAWN_PX || [...element.children].some(isGap);
  }

  // See `FieldState` in fields.py. The kind is "" for an element that takes no text.
  function read(element) {
    const state = (kind, value = "", isPartial = false) => ({ kind, value, isPartial });
    if (!element.isConnected) return state("");
    const editor = editorAround(element), model = modelText(editor ?? element), sections = sectionsOf(element);
    if (typeof model === "string") return state("code", model);
    if (editor) return { kind: "code", ...drawnLines(editor) };
    if (sections.length) {
      const range = new Range();
      range.setStartBefore(sections[0]);
      range.setEndAfter(sections.at(-1));
      return state("sections", range.toString().replace(/[\u200b-\u200f\u2066-\u2069]/g, "").trim());
    }
    if (element.localName === "textarea") return state("textarea", element.value);
    if (element.localName === "input") {
      if (/^(button|submit|reset|image|checkbox|radio|file)$/.test(element.type)) return state("");
      return state(/^(date|time|month|week|color|range)/.test(element.type) ? "picker" : "input", element.value);
    }
    if (!element.isContentEditable) return state("");
    const isPartial = hasUndrawnLines(element);
    return state(isPartial ? "code" : "rich", flatten(element).text, isPartial);
  }

  // What was typed from `field` on: a row of boxes passes the focus along, and a field may complete the text itself.
  function readTyped(field) {
    const state = read(field), focused = field.getRootNode().activeElement;
    if (state.kind !== "input") return state;
    const inputs = [...field.getRootNode().querySelectorAll("input:not([type=hidden])")].filter((each) => each.form === field.form);
    const row = inputs.slice(inputs.indexOf(field)), last = row.indexOf(focused);
    const unlike = row.findIndex((each) => each.maxLength !== 1), boxes = unlike < 0 ? row.length : unlike;
    const values = row.slice(0, Math.max(last + 1, boxes, 1)).map((each) => each.value);
    const isCompleted = field.selectionStart > 0 && field.selectionStart < field.selectionEnd;
    return { ...state, otherReading: isCompleted ? field.value.slice(0, field.selectionStart) : values.join("") };
  }

  function focused(root = document) {
    const active = root.activeElement;
    if (active?.shadowRoot?.activeElement) return focused(active.shadowRoot);
    const group = active?.closest("[role=group]");
    return group && sectionsOf(group).length ? group : active;
  }

  const hasFocus = (element) => element.matches(":focus-within") || element === focused();
  const isDrawnOnly = (element) => modelText(editorAround(element) ?? element) === undefined;

  // Editors learn of a new selection from an event that follows it.
  const drawn = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));

  // Selects the characters from `start` to `end`, in UTF-16 units, and tells whether it could.
  async function select(element, start, end) {
    if (isNative(element)) {
      if (element.selectionStart === null) return false;
      element.setSelectionRange(start, end);
      return true;
    }
    const { places } = flatten(element), after = (place) => place && [place[0], place[1] + 1];
    const from = places[start] ?? after(places[start - 1]), to = after(places[end - 1]) ?? places[end];
    if (!from || !to) return false;
    from[0].parentElement.scrollIntoViewIfNeeded();
    getSelection().setBaseAndExtent(...from, ...to);
    await drawn();
    return true;
  }

  // These events carry their own data, so the browser's clipboard, which all sessions share, is not touched.
  function clipboardEvent(element, type, text) {
    const clipboardData = new DataTransfer();
    if (text) clipboardData.setData("text/plain", text);
    const event = new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true, composed: true });
    const isHandled = !element.dispatchEvent(event);
    return { isHandled, text: clipboardData.getData("text/plain") };
  }
  const copy = (element) => clipboardEvent(element, "copy").text.replaceAll("\r\n", "\n");
  const paste = (element, text) => clipboardEvent(element, "paste", text).isHandled;

  // Sets a date, a colour or a range, as its picker would. It returns false, and changes nothing, if the value does not fit.
  function pick(field, value) {
    if (Object.assign(field.cloneNode(), { value }).value.toLowerCase() !== value.toLowerCase()) return false;
    field.focus();
    Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(field, value);
    for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
    return true;
  }

  // Sets a range one step short of the value, and returns the key for the last step. Many commit only on a key or a drop.
  function pickBeside(field, value) {
    const trial = Object.assign(field.cloneNode(), { value });
    if (field.type !== "range" || field.step === "any" || trial.value !== value || field.value === value) return null;
    const isUp = Number(value) > Number(field.value);
    trial.stepUp(isUp ? -1 : 1);
    pick(field, trial.value);
    return isUp ? "ArrowUp" : "ArrowDown";
  }

  // For each section: its text, its number, and its largest number, by which a month is told from a day.
  const readSections = (group) => sectionsOf(group).map((each) => [each.textContent, each.ariaValueNow ?? "", Number(each.ariaValueMax)]);
  const focusSection = (group, at) => (sectionsOf(group)[at].focus(), drawn());

  return {
    sectionsOf, readSections, focusSection, editorAround, isDrawnOnly, read, readTyped,
    focused, hasFocus, drawn, select, copy, paste, pick, pickBeside,
  };
})()
