// Reads one document as lines of text and controls: see `FrameSnapshot` in snapshot.py. It lives as long as the document, and so
// do the numbers that it gives.
() => {
  const { tidy, isField, roleOf, namesOf, valueOf, statesOf } = include("controls");
  const newVisibility = include("visibility");
  const MAX_NODES = 200_000, MAX_CHARS = 2_000_000, MAX_LABEL = 150, MAX_ROW = 300, LONG_MENU = 12;
  const SKIPPED = new Set(["script", "style", "noscript", "template", "head", "title", "desc", "defs", "datalist"]);
  const MENU = "nav, aside, footer, body > header, [role=navigation], [role=menu], [role=menubar], [role=listbox]," +
    "[role=tree], [role=banner], [role=contentinfo], .menu, .nav, .navbar, .sidebar, #sidebar, .dropdown-menu, .toc," +
    "[role=toolbar], .toolbar, markdown-toolbar";
  const MENU_ITEMS = ["link", "option", "menuitem", "treeitem"];
  const CONTENT = "main, [role=main], article, h1";
  const DIALOG = "dialog, [role=dialog], [role=alertdialog], [aria-modal=true], .modal";
  const ALERT = "[role=alert], .error, .errors, .errorlist, .flash-error, .alert-danger, .invalid-feedback, .error-message";
  const BREAK = { isBreak: true };
  const numbers = new WeakMap(), menuNumbers = new WeakMap();
  let visibility, tokens, next, nodes, chars, dialogs, complaint = "";

  // The browser says why it will not send a form in a bubble that is no part of the page.
  const onInvalid = ({ target }) => setTimeout(() => {
    const isPointedAt = target.getRootNode().activeElement === target;
    if (isPointedAt) complaint = `${namesOf(target, roleOf(target), "")[0]}: ${target.validationMessage}`;
  });
  addEventListener("invalid", onInvalid, true);

  const numberOf = (element, known = numbers) => known.get(element) ?? (known.set(element, next), next++);
  const say = (text, more) => {
    chars += text.length;
    tokens.push({ text, ...more });
  };
  const textOf = (some) => tidy(some.map((token) => (token.isBreak ? " " : token.text ?? "")).join(""));
  const mark = (start, name, value) => tokens.slice(start).forEach((token) => token.isBreak || (token[name] = value));

  function control(element, role, text, target = element) {
    const number = numberOf(element), names = namesOf(element, role, text), value = valueOf(element, role, text);
    const options = role === "select" ? [...element.options].filter((each) => !each.hidden).map((each) => tidy(each.label)) : [];
    const leadsAway = role === "link" && /^(?!#|javascript:)./.test(element.getAttribute("href") ?? "") && !element.onclick;
    reader.shown.set(number, { element, target });
    chars += value.length;
    const shownValue = value === names[0] && !isField(element) ? "" : value;
    return {
      control: [number, role, names, shownValue, statesOf(element, role), options, leadsAway ? String(element.href) : ""],
      // A button with no words on it is one of a toolbar's.
      isMenuItem: MENU_ITEMS.includes(role) || (role === "button" && text.length < 2 && !isField(element)),
    };
  }

  // Pages draw their own tick boxes and lists over the real ones, which a click on the label still reaches.
  function standIn(element) {
    if (!isField(element) || !/^(checkbox|radio|select|combobox)$/.test(roleOf(element))) return null;
    const box = element.getBoundingClientRect(), isClear = getComputedStyle(element).opacity === "0";
    if (roleOf(element) === "combobox") return isClear && box.height > 5 ? element.parentElement : null;
    const label = element.localName === "input" && [...element.labels].find((each) => visibility.isShown(each));
    return label || (isClear && box.width > 5 && box.height > 5 && !visibility.isOffScreen(element, getComputedStyle(element)) ? element : null);
  }

  function visit(element, parentStyle, isQuiet) {
    if (SKIPPED.has(element.localName) || ++nodes > MAX_NODES || chars > MAX_CHARS) return;
    const style = getComputedStyle(element), tag = element.localName;
    if (tag === "br") return tokens.push(BREAK);
    if (visibility.hiding(element, style) || !(element.checkVisibility() || style.display === "contents") || (isField(element) && style.visibility !== "visible")) {
      const target = standIn(element);
      return target && tokens.push(control(element, roleOf(element), "", target));
    }
    const isBlock = !/^(inline|contents|table-cell|ruby|math)/.test(style.display), isVisible = style.visibility === "visible";
    const role = isVisible && roleOf(element), gap = () => (isBlock ? tokens.push(BREAK) : style.display.includes("-") && say(" "));
    gap();
    const start = tokens.length;
    if (tag === "iframe" || tag === "frame") {
      if (isVisible && element.clientWidth > 5 && element.clientHeight > 5) {
        tokens.push(BREAK, { frame: reader.frames.push(element) - 1 }, BREAK);
      }
    } else if (isField(element) || (role === "textbox" && !element.querySelector("input"))) {
      tokens.push(control(element, role, ""));
    } else if (tag === "img" || tag === "canvas") {
      const about = tidy(element.getAttribute("alt") ?? element.getAttribute("aria-label"));
      if (isVisible && element.clientWidth > 48 && (about || tag === "canvas")) say(` (image${about && `: ${about}`}) `, { isImage: true });
      if (role || (isVisible && looksClickable(element, style, parentStyle))) wrap(element, role, start);
    } else {
      const isLabel = tag === "label" && element.control && (visibility.isShown(element.control) || standIn(element.control));
      visitChildren(element, style, isQuiet || Boolean(isLabel));
      if (role || (isVisible && !isLabel && !isQuiet && looksClickable(element, style, parentStyle))) wrap(element, role, start);
      arrange(element, style, start);
    }
    gap();
  }

  function childrenOf(element) {
    if (element.localName === "slot" && element.assignedNodes().length) return element.assignedNodes();
    const isClosed = element.localName === "details" && !element.open;
    return isClosed ? element.querySelectorAll(":scope > summary") : (element.shadowRoot ?? element).childNodes;
  }

  // A label's words are quiet, since they are given with its field.
  function visitChildren(element, style, isQuiet) {
    let isLegible;
    if (element.shadowRoot) element.shadowRoot.addEventListener("invalid", onInvalid, true);
    for (const child of childrenOf(element)) {
      if (child.nodeType === Node.ELEMENT_NODE) {
        visit(child, style, isQuiet && !roleOf(child));
      } else if (child.nodeType !== Node.TEXT_NODE || isQuiet) {
        continue;
      } else if (child.data.trim() && !(isLegible ??= visibility.isLegible(element, style))) {
        say(" ");
      } else if (/^pre|^break/.test(style.whiteSpace)) {
        child.data.split("\n").forEach((line, at) => (at && tokens.push(BREAK), say(line, { isExact: true })));
      } else {
        say(child.data.replace(/[\s\u200b]+/g, " "));
      }
    }
  }

  const looksClickable = (element, style, parentStyle) =>
    element !== document.body && !element.parentElement?.closest("button, a[href]") &&
    ((style.cursor === "pointer" && parentStyle.cursor !== "pointer") || element.onclick || element.hasAttribute("aria-haspopup"));

  // Makes a control of what was read since `start`. A short text becomes its label, and anything more follows it.
  function wrap(element, role, start) {
    const inside = tokens.splice(start), isPart = (token) => token.control || token.dialog || "frame" in token;
    const words = inside.filter((token) => !token.isImage), whole = textOf(words);
    if (!inside.some(isPart) && whole.length <= MAX_LABEL) {
      const box = element.getBoundingClientRect();
      const isThere = whole || (box.width && box.height) || (role && element.firstElementChild);
      return isThere && tokens.push(control(element, role || "button", whole));
    }
    // A large box often listens for the clicks on what it holds, so only a pointer shows that it is a control itself.
    if (role || (whole && getComputedStyle(element).cursor === "pointer")) {
      const first = inside.findIndex((token) => isPart(token) || token.text?.trim());
      const end = inside.findIndex((token, at) => at >= first && (token.isBreak || isPart(token)));
      const lead = end < 0 ? "" : textOf(inside.slice(0, end)), isLabel = lead.length <= MAX_LABEL && lead;
      // A box that merely has a pointer, around text that starts with a real control, adds nothing to that control.
      if (role || lead || end < 0) tokens.push(control(element, role || "button", isLabel ? lead : ""));
      if (isLabel) inside.splice(0, end);
    }
    for (const token of inside) tokens.push(token);
  }

  function arrange(element, style, start) {
    if (tokens.length === start) return;
    const level = /^h([1-6])$/.exec(element.localName)?.[1] ?? (element.getAttribute("role") === "heading" && 2);
    const isCell = style.display === "table-cell" || /^((grid)?cell|(column|row)header)$/.test(element.getAttribute("role"));
    const isRow = style.display === "table-row" || element.matches("li, svg, [role=row]") || (style.display.endsWith("flex") && style.flexDirection === "row");
    if ((level || isRow) && tokens.length - start < MAX_ROW) {
      const inside = tokens.slice(start), size = inside.reduce((sum, token) => sum + (token.control?.[2][0] ?? token.text ?? "").length, 0);
      const standsApart = (token) => "frame" in token || token.dialog || token.alert || token.isHeading || token.isExact || token.isItem;
      if (size <= MAX_ROW && !inside.some(standsApart)) {
        tokens.splice(start, Infinity, ...inside.map((token) => (token.isBreak ? { text: " " } : token)));
      }
    }
    const hasContent = () => tokens.slice(start).some((token) => token.control || token.text?.trim());
    if (level && hasContent()) tokens.splice(start, 0, { text: `${"#".repeat(level)} `, isHeading: true });
    if (isCell && element.nextElementSibling) say(" | ");
    if (style.display === "table-row" || (style.display === "list-item" && element.localName === "li")) say("", { isItem: true });
    if (element.matches(ALERT) && textOf(tokens.slice(start)).length <= MAX_ROW) mark(start, "alert", true);
    if (element.matches(DIALOG) && hasContent() && !tokens.slice(start).some((token) => token.dialog)) {
      mark(start, "dialog", ++dialogs);
      reader.isModal ||= element.matches(":modal, [aria-modal=true], .modal");
    }
    if (tokens.length - start > LONG_MENU && element.matches(MENU) && !element.querySelector(CONTENT)) {
      const items = tokens.slice(start).filter((token) => token.isMenuItem);
      if (items.length > LONG_MENU) items.forEach((token) => (token.menu = element));
    }
  }

  function lines() {
    const found = [];
    let line = null;
    for (const token of tokens) {
      const isBlank = !token.control && !token.text?.trim() && !("frame" in token);
      if (token.isBreak || (line && !isBlank && line.dialog !== (token.dialog ?? 0))) line = null;
      if (token.isBreak || (isBlank && !line && !token.isExact)) continue;
      if (!line) found.push((line = { parts: [], dialog: token.dialog ?? 0, alert: false, frame: token.frame ?? null }));
      line.alert ||= Boolean(token.alert);
      const last = line.parts.at(-1);
      if (token.control) {
        line.parts.push([...token.control, token.menu ? numberOf(token.menu, menuNumbers) : 0]);
      } else if (typeof last === "string") {
        line.parts[line.parts.length - 1] += last.endsWith(" ") && !token.isExact ? token.text.trimStart() : token.text;
      } else if (token.text) {
        line.parts.push(token.isExact ? token.text : token.text.trimStart());
      }
    }
    return found.map((each) => [each.parts, each.dialog, each.alert, each.frame]);
  }

  const reader = {
    // By number: each control of the last reading, and what to click for it.
    shown: new Map(),
    frames: [],
    isModal: false,

    read(firstFree) {
      [visibility, tokens, next, nodes, chars, dialogs] = [newVisibility(), [], firstFree, 0, 0, 0];
      Object.assign(reader, { shown: new Map(), frames: [], isModal: false });
      const root = document.body ?? document.documentElement;
      if (root) visit(root, getComputedStyle(document.documentElement), false);
      const reading = [lines(), next, document.title, reader.isModal, nodes > MAX_NODES || chars > MAX_CHARS, complaint];
      [tokens, complaint] = [[], ""];
      // Some old libraries give arrays a toJSON of their own.
      return JSON.stringify({ reading }, function (key) {
        return typeof this[key] === "string" ? this[key].toWellFormed() : this[key];
      });
    },

    // The innermost elements that show just this text.
    showing(text, root = document) {
      const says = (element) => tidy(element.textContent).toLowerCase() === text;
      return [...root.querySelectorAll("*")].flatMap((element) => [
        ...(element.shadowRoot ? reader.showing(text, element.shadowRoot) : []),
        ...(says(element) && ![...element.children].some(says) && visibility.isShown(element) ? [element] : []),
      ]);
    },
  };
  return reader;
}
