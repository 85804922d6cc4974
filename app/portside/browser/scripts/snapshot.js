// Reads one document as lines of text and controls: see `FrameSnapshot` in snapshot.py. The reader lives as long as the
// document, and so do the numbers that it gives.
() => {
  const { fields, tidy, isField, listensTo, roleOf, captionOf, colourOf, namesOf, valueOf, optionLabel, statesOf } = include("controls");
  const newVisibility = include("visibility"), newCells = include("cells");
  const MAX_NODES = 200_000, MAX_CHARS = 2_000_000, MAX_LABEL = 150, MAX_LINE = 300, MAX_ROW = 2000, LONG_MENU = 12, MANY_SHAPES = 30;
  // An empty box that is larger than this is a backdrop, and a drawing that is smaller is an icon.
  const ICON_PX = 100;
  const SKIPPED = new Set(["script", "style", "noscript", "template", "head", "title", "desc", "defs", "datalist"]);
  const MENU = "nav, aside, footer, body > header, [role=navigation], [role=menu], [role=menubar], [role=listbox]," +
    "[role=tree], [role=banner], [role=contentinfo], .menu, .nav, .navbar, .sidebar, #sidebar, .dropdown-menu, .toc," +
    "[role=toolbar], .toolbar, markdown-toolbar";
  const MENU_ITEMS = ["link", "option", "menuitem", "treeitem"];
  const CONTENT = "main, [role=main], article, h1";
  const DIALOG = "dialog, [role=dialog], [role=alertdialog], [aria-modal=true], .modal";
  const ALERT = "[role=alert], .error, .errors, .errorlist, .flash-error, .alert-danger, .invalid-feedback, .error-message";
  const CONTAINER = "[role=toolbar], [role=group], [role=radiogroup], [role=tablist], [role=listbox], [role=menu], [role=region], form";
  const PRESSES = ["click", "dblclick", "mousedown", "pointerdown", "mouseup"];
  const BREAK = { isBreak: true }, KEPT_BREAK = { isBreak: true, isKept: true };
  const numbers = new WeakMap(), menuNumbers = new WeakMap();
  let visibility, cells, editors, tokens, next, nodes, chars, dialogs, validationMessage = "";

  // The browser says why it will not send a form in a bubble that is no part of the page.
  const onInvalid = ({ target }) => setTimeout(() => {
    const isPointedAt = target.getRootNode().activeElement === target;
    if (isPointedAt) validationMessage = `${namesOf(target, roleOf(target), "")[0]}: ${target.validationMessage}`;
  });

  function enterRoot(root) {
    root.addEventListener("invalid", onInvalid, true);
    for (const field of root.querySelectorAll("textarea, [role=textbox]")) {
      const editor = fields.editorAround(field);
      if (editor && !editors.has(editor)) editors.set(editor, field);
    }
  }

  const numberOf = (element, known = numbers) => known.get(element) ?? (known.set(element, next), next++);
  const write = (text, more) => {
    chars += text.length;
    tokens.push({ text, ...more });
  };
  const textOf = (some) => tidy(some.map((token) => (token.isBreak ? " " : token.text ?? "")).join(""));
  const mark = (start, name, value) => tokens.slice(start).forEach((token) => token.isBreak || (token[name] = value));
  const hasContent = (start) => tokens.slice(start).some((token) => token.control || token.text?.trim());

  function writeControl(element, role, text, target = element) {
    const number = numberOf(element), names = namesOf(element, role, text), { value = "", isPartial } = valueOf(element, role, text);
    const options = role === "select" ? [...element.options].filter((each) => !each.hidden).map(optionLabel) : [];
    const leadsAway = role === "link" && /^(?!#|javascript:)./.test(element.getAttribute("href") ?? "") && !element.onclick;
    const states = [...statesOf(element, role), ...(isPartial ? ["only a part of its text"] : [])];
    reader.shown.set(number, { element, target });
    chars += value.length;
    const shownValue = value === names[0] && role === "combobox" && !isField(element) ? "" : value;
    tokens.push({
      control: [number, role, names, shownValue, states, options, leadsAway ? String(element.href) : ""],
      isShape: Boolean(element.ownerSVGElement) && !text,
      // A button with no words on it is one of a toolbar's.
      isMenuItem: MENU_ITEMS.includes(role) || (role === "button" && text.length < 2 && !isField(element)),
    });
  }

  // Pages draw their own check boxes, lists and sliders over the real ones. This is what to click instead, or null.
  function standIn(element) {
    const role = isField(element) && roleOf(element);
    if (!/^(checkbox|switch|radio|select|combobox|slider|file)$/.test(role)) return null;
    const style = getComputedStyle(element), box = element.getBoundingClientRect(), isClear = style.opacity === "0";
    if (role === "combobox") return isClear && box.height > 5 ? element.parentElement : null;
    if (role === "slider") {
      const thumb = [element.parentElement, element.parentElement?.parentElement].find((box) => box && visibility.isShown(box));
      return (element.checkVisibility({ visibilityProperty: true }) && thumb) || null;
    }
    const label = element.localName === "input" && [...element.labels].find((each) => visibility.isShown(each));
    return label || (isClear && box.width > 5 && box.height > 5 && !visibility.isOffScreen(element, style) ? element : null);
  }

  function writeStandIn(field) {
    const target = !reader.shown.has(numbers.get(field)) && standIn(field);
    if (target) writeControl(field, roleOf(field), "", target);
  }

  // `outer` is what an element takes from those around it: its parent's style, the row that it is in, the box that
  // clips it, whether its words are given elsewhere (isQuiet), and whether its parent hands it its clicks.
  function visit(element, outer) {
    if (SKIPPED.has(element.localName) || ++nodes > MAX_NODES || chars > MAX_CHARS) return;
    if (element.localName === "br") return tokens.push(BREAK);
    const style = getComputedStyle(element), hasBox = element.checkVisibility() || style.display === "contents";
    const isCell = hasBox && cells.isCell(element, style, outer.row);
    if (isCell) {
      const { separators, isNewLine } = cells.place(element, outer.row);
      if (isNewLine) tokens.push(BREAK);
      for (let count = 0; count < separators; count++) write(" | ", { isSeparator: true });
    }
    const clip = visibility.clipFor(element, style, outer.clip);
    const isHidden = !hasBox || visibility.hiding(element, style) || visibility.isOutside(element, clip);
    if (isHidden || (isField(element) && style.visibility !== "visible")) {
      // A field for screen readers is often alone in a hidden box.
      return writeStandIn(element.childElementCount === 1 && hasBox && !isField(element) ? element.firstElementChild : element);
    }
    const gap = gapAround(element, style, outer), start = tokens.length;
    if (gap === BREAK && tokens.at(-1)?.isBreak && standsBeside(element, style)) tokens[start - 1] = { text: " " };
    else if (gap) tokens.push({ ...gap });
    writeElement(element, style, { ...outer, clip: visibility.clipWithin(element, style, clip), row: isCell ? null : outer.row });
    if (gap) tokens.push({ ...gap });
    if (isCell && outer.row.ends) joinLines(start, MAX_ROW);
  }

  // Short floats or placed boxes that stand side by side are one line.
  function standsBeside(element, style) {
    const previous = element.previousElementSibling, isShort = (box) => box.textContent.trim().length < MAX_LABEL / 3;
    if (!previous || (style.float === "none" && style.position !== "absolute") || !isShort(element) || !isShort(previous)) return false;
    const [own, other] = [element, previous].map((box) => box.getBoundingClientRect());
    return other.width > 0 && Math.abs(own.top - other.top) < 3 && own.left >= other.right - 2;
  }

  // What sets an element apart from its neighbours: a new line, a space, or nothing.
  function gapAround(element, style, outer) {
    if (element.ownerSVGElement && element.localName !== "tspan") return { text: " " };
    if (!/^(inline|contents|table-cell|ruby|math)/.test(style.display)) return BREAK;
    const spacing = [style.marginLeft, style.marginRight, style.paddingLeft, style.paddingRight].some((size) => parseFloat(size) >= 2);
    const isSetApart = style.display.includes("-") || spacing || style.fontSize !== outer.style.fontSize || element.hasAttribute("x");
    return isSetApart ? { text: " ", isGap: style.display === "inline" } : null;
  }

  function writeElement(element, style, outer) {
    const tag = element.localName, isVisible = style.visibility === "visible", role = isVisible && roleOf(element);
    const start = tokens.length, inner = { ...outer, style, isClickable: false };
    if (tag === "iframe" || tag === "frame") {
      const isThere = isVisible && element.clientWidth > 5 && element.clientHeight > 5;
      return isThere && tokens.push(BREAK, { frame: reader.frames.push(element) - 1 }, BREAK);
    }
    if (editors.has(element)) return isVisible && writeControl(editors.get(element), "textbox", "", element);
    const isGutter = element.ariaHidden === "true" && element.nextElementSibling?.isContentEditable && !/\p{L}/u.test(element.textContent);
    if (isGutter || outer.sections?.includes(element)) return;
    if (isField(element)) return writeControl(element, role, "");
    if (role === "textbox") {
      writeControl(element, role, "");
      const holdsControls = element.querySelector("input, button, [role=button]");
      return holdsControls && visitChildren(element, { ...inner, isQuiet: true, sections: fields.sectionsOf(element) });
    }
    const isLabel = tag === "label" && element.control && (visibility.isShown(element.control) || standIn(element.control));
    if (isLabel && !visibility.isShown(element.control)) writeStandIn(element.control);
    const isClickable = isVisible && !role && !isLabel && !outer.isQuiet && looksClickable(element, style, outer);
    const row = cells.rowOf(element, style), isGroup = isClickable && !row && isButtonGroup(element);
    if (isVisible && !outer.isQuiet) writeGraphic(element);
    if (!element.matches("canvas, progress, meter")) {
      visitChildren(element, { ...inner, row: row ?? outer.row, isQuiet: outer.isQuiet || Boolean(isLabel), isClickable: isGroup });
    }
    if (role || (isClickable && !isGroup)) wrap(element, style, role, start);
    decorate(element, style, start);
    arrange(element, style, row, start);
  }

  function visitChildren(element, outer) {
    const { style } = outer;
    let isLegible;
    if (element.shadowRoot) enterRoot(element.shadowRoot);
    for (const child of childrenOf(element)) {
      if (child.nodeType === Node.ELEMENT_NODE) {
        visit(child, outer.isQuiet && roleOf(child) ? { ...outer, isQuiet: false } : outer);
      } else if (child.nodeType !== Node.TEXT_NODE || outer.isQuiet) {
        continue;
      } else if (child.data.trim() && !(isLegible ??= visibility.isLegible(element, style))) {
        write(" ");
      } else if (/^pre|^break/.test(style.whiteSpace)) {
        child.data.split("\n").forEach((line, at) => (at && tokens.push(KEPT_BREAK), write(line, { isExact: true })));
      } else {
        const isNextPrice = /\d$/.test(tokens.at(-1)?.text) && /^\p{Sc}\d/u.test(child.data);
        write(`${isNextPrice ? " " : ""}${child.data.replace(/[\s\u200b]+/g, " ")}`);
      }
    }
    if (!element.firstChild && !outer.isQuiet && style.visibility === "visible") writeGeneratedText(element);
  }

  function childrenOf(element) {
    if (element.localName === "slot" && element.assignedNodes().length) return element.assignedNodes();
    const isClosed = element.localName === "details" && !element.open;
    return isClosed ? element.querySelectorAll(":scope > summary") : cells.inOrder(element.shadowRoot ?? element);
  }

  // The text that a style sheet puts into an empty element, such as a tick or a count. Icon fonts say nothing.
  function writeGeneratedText(element) {
    for (const part of ["::before", "::after"]) {
      const style = getComputedStyle(element, part), text = /^"([^"\\\p{Co}]+)"$/u.exec(style.content)?.[1];
      if (text && style.display !== "none" && style.opacity > 0.5 && visibility.isLegible(element, style)) write(text);
    }
  }

  // What a picture, a drawing or a gauge says.
  function writeGraphic(element) {
    const tag = element.localName, role = element.getAttribute("role");
    if (tag === "progress" || tag === "meter" || role === "progressbar" || role === "meter") {
      const isNative = !role, value = isNative ? element.getAttribute("value") : element.ariaValueNow;
      const amount = element.ariaValueText ?? `${value} of ${isNative ? element.max : element.ariaValueMax ?? 100}`;
      return value !== null && write(` (${tidy(`${role ?? tag} ${captionOf(element)}`)}: ${amount}) `);
    }
    const isPicture = tag === "img" || tag === "canvas" || role === "img" || element instanceof SVGElement;
    if (!isPicture && (element.firstChild || !element.matches("[title], [aria-label]"))) return element.firstChild || writeSwatch(element);
    const caption = captionOf(element).slice(0, MAX_LINE), isDrawing = tag === "canvas" || tag === "svg";
    if (!caption && !isDrawing) return;
    const { width, height } = element.getBoundingClientRect();
    const isShown = caption ? Math.max(width, height) > 4 : Math.min(width, height) >= ICON_PX / 2 && Math.max(width, height) >= ICON_PX;
    if (isShown) write(` (image${caption && `: ${caption}`}) `, { isImage: true });
  }

  // A small square or dot of colour, such as a status light.
  function writeSwatch(element) {
    const { offsetWidth: width, offsetHeight: height } = element;
    const colour = width >= 8 && width <= ICON_PX / 2 && Math.abs(width - height) <= width / 2 && colourOf(element);
    if (!colour || /black|white|grey/.test(colour)) return;
    const channels = getComputedStyle(element).backgroundColor.match(/\d+/g);
    write(` (${colour} #${channels.map((channel) => Number(channel).toString(16).padStart(2, "0")).join("")}) `, { isImage: true });
  }

  function looksClickable(element, style, outer) {
    if (element === document.body || element.parentElement?.closest("button, a[href]")) return false;
    const hasOwnCursor = /^(pointer|move|grab)$/.test(style.cursor) && style.cursor !== outer.style.cursor;
    return outer.isClickable || hasOwnCursor || (listensTo(element, PRESSES) && !element.matches(CONTAINER)) || element.matches("[aria-haspopup], [draggable=true]");
  }

  // One listener may serve several like boxes, each of which a person takes for a button.
  function isButtonGroup(element) {
    const children = [...element.children], styles = children.slice(0, 50).map((child) => getComputedStyle(child));
    if (children.length < 2 || [...element.childNodes].some((node) => node.data?.trim() && node.nodeType === Node.TEXT_NODE)) return false;
    const areAlike = (read) => new Set(children.slice(0, 50).map(read)).size === 1;
    const isBoxed = (style) => parseFloat(style.borderBottomWidth) || style.backgroundColor !== "rgba(0, 0, 0, 0)";
    return areAlike((child) => child.localName) && areAlike((_, at) => styles[at].fontSize) && !element.ownerSVGElement &&
      children.every((child) => child.textContent.trim()) && (areAlike((child) => child.classList[0]) || styles.every(isBoxed));
  }

  // Makes a control of what was read since `start`. A short text becomes its label, and anything more follows it.
  function wrap(element, style, role, start) {
    // A menu may lay its items out as rows, which are no data.
    const isRow = element.matches("tr, [role=row]"), spaced = (token) => (token.isSeparator && !isRow && (role || element.ariaHasPopup) ? { text: " " } : token);
    const inside = tokens.splice(start).map(spaced), isPart = (token) => token.control || token.dialog || "frame" in token;
    const whole = textOf(inside.filter((token) => !token.isImage && !token.isHeading)), hasCursor = /^(pointer|move|grab)$/.test(style.cursor);
    const kind = role || (/^(move|grab)$/.test(style.cursor) || element.matches("[draggable=true]") ? "draggable" : "button");
    const { width, height } = element.getBoundingClientRect(), isSmall = Math.min(width, height) <= ICON_PX && (whole || width < innerWidth / 2);
    if (!inside.some(isPart) && whole.length <= MAX_LABEL && (role || hasCursor || isSmall)) {
      const isThere = whole || (width && height) || (role && (element.firstElementChild || role === "slider"));
      return isThere && writeControl(element, kind, whole);
    }
    // A tab or a menu's item that holds just a link is one control.
    const parts = inside.filter(isPart), only = parts.length === 1 && parts[0].control;
    if (role && !whole && /^(link|button)$/.test(only?.[1])) {
      [only[1], only[4]] = [role, [...new Set([...statesOf(element, role), ...only[4]])]];
      return tokens.push(parts[0]);
    }
    // A large box often listens for the clicks on what it holds, so only a cursor shows that it is a control itself.
    if (role || (whole && hasCursor)) {
      const first = inside.findIndex((token) => isPart(token) || (token.text?.trim() && !token.isImage));
      const end = inside.findIndex((token, at) => at >= first && (token.isBreak || isPart(token)));
      const lead = end < 0 ? "" : textOf(inside.slice(first, end).filter((token) => !token.isHeading)), isLabel = lead.length <= MAX_LABEL && lead;
      // A box that merely has a cursor, around text that starts with a real control, adds nothing to that control.
      if (role || lead || end < 0) writeControl(element, kind, isLabel ? lead : "");
      if (isLabel) inside.splice(first, end - first);
    }
    for (const token of inside) tokens.push(token);
  }

  // Marks what only the look of a text says: that it is struck out, raised, numbered, or the sorted column.
  function decorate(element, style, start) {
    const written = () => tokens.slice(start).filter((token) => token.text?.trim());
    if (style.textDecorationLine.includes("line-through") && hasContent(start)) {
      const [first, last] = [written()[0], written().at(-1)];
      if (first) (first.text = first.text.replace(/\S/, " ~~$&")), (last.text = last.text.replace(/\s*$/, "~~ "));
      for (const token of tokens.slice(start)) token.control?.[4].push("struck out");
    }
    const isRaised = style.verticalAlign === "super" && tokens.length === start + 1 && /^\d+$/.test(tokens[start].text);
    if (isRaised) tokens.splice(start, 0, { text: "^", isAttached: true });
    if (/^(a|de)scending$/.test(element.ariaSort)) write(` (sorted ${element.ariaSort})`);
    if (element.ariaSelected === "true" && !roleOf(element) && hasContent(start)) write(" (selected)");
  }

  // Puts what was read since `start` on one line, unless it is long or holds something that needs its own.
  function joinLines(start, most) {
    if (tokens.length - start > most) return;
    const inside = tokens.slice(start), size = inside.reduce((sum, token) => sum + (token.control?.[2][0] ?? token.text ?? "").length, 0);
    const isBlock = (token) => "frame" in token || token.dialog || token.isRow || token.isKept;
    const standsApart = (token) => isBlock(token) || (most < MAX_ROW && (token.alert || token.isHeading || token.isExact || token.isItem));
    if (size <= most && !inside.some(standsApart)) {
      tokens.splice(start, Infinity, ...inside.map((token) => (token.isBreak ? { text: " " } : token)));
    }
  }

  function arrange(element, style, row, start) {
    if (tokens.length === start) return;
    const level = /^h([1-6])$/.exec(element.localName)?.[1] ?? (element.getAttribute("role") === "heading" && 2);
    const isLine = level || element.matches("li, svg") || (style.display.endsWith("flex") && style.flexDirection === "row");
    if (row ? !row.ends : isLine) joinLines(start, row ? MAX_ROW : MAX_LINE);
    if (level && hasContent(start)) tokens.splice(start, 0, { text: `${"#".repeat(level)} `, isHeading: true });
    const isItem = element.localName === "li" && (style.display === "list-item" || element.nextElementSibling?.offsetTop > element.offsetTop);
    if (row || isItem) write("", { isItem: true, isRow: Boolean(row) });
    if (element.matches(ALERT) && textOf(tokens.slice(start)).length <= MAX_LINE) mark(start, "alert", true);
    if (element.matches(DIALOG) && hasContent(start) && !tokens.slice(start).some((token) => token.dialog)) {
      mark(start, "dialog", ++dialogs);
      reader.isModal ||= element.matches(":modal, [aria-modal=true], .modal");
    }
    const shapes = element.localName === "svg" ? tokens.slice(start).filter((token) => token.isShape) : [];
    if (shapes.length > MANY_SHAPES) shapes.forEach((token) => (token.menu = element));
    if (tokens.length - start > LONG_MENU && element.matches(MENU) && !element.querySelector(CONTENT)) {
      const items = tokens.slice(start).filter((token) => token.isMenuItem);
      if (items.length > LONG_MENU) items.forEach((token) => (token.menu = element));
    }
  }

  function lines() {
    const found = [];
    let line = null;
    for (const [at, token] of tokens.entries()) {
      const isBlank = !token.control && !token.text?.trim() && !("frame" in token);
      if (token.isBreak || (line && !isBlank && line.dialog !== (token.dialog ?? 0))) line = null;
      if (token.isBreak || (isBlank && !line && !token.isExact)) continue;
      // The padding of a word is no space before its punctuation, nor within code.
      const following = tokens[at + 1], isInCode = following?.isExact || tokens[at - 1]?.isExact;
      if (token.isGap && (following?.isAttached || isInCode || /^[.,;:!?)\]](\s|$)/.test(following?.text ?? ""))) continue;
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
      [visibility, cells, editors, tokens, next, nodes, chars, dialogs] = [newVisibility(), newCells(), new Map(), [], firstFree, 0, 0, 0];
      Object.assign(reader, { shown: new Map(), frames: [], isModal: false });
      enterRoot(document);
      const root = document.body ?? document.documentElement;
      if (root) visit(root, { style: getComputedStyle(document.documentElement) });
      const reading = [lines(), next, document.title, reader.isModal, nodes > MAX_NODES || chars > MAX_CHARS, validationMessage];
      [tokens, validationMessage] = [[], ""];
      // Some old libraries give arrays a toJSON of their own.
      return JSON.stringify({ reading }, function (key) {
        return typeof this[key] === "string" ? this[key].toWellFormed() : this[key];
      });
    },
  };
  return reader;
}
