// The DOM as HTML, with open shadow roots in place, or null if that is longer than `maxChars`.
// With `asSeen`, frames of the same origin are in place too, and what the style sheets hide is written as inline
// style, in the forms that convert/html/clean/styles.py reads. The converter decides what to keep of it.
({ maxChars, asSeen, keepScripts, lostStyleSheet }) => {
  const VOID = new Set("area base br col embed frame hr img input link meta source track wbr".split(" "));
  const RAW = new Set("script style noscript xmp noembed noframes".split(" "));
  const UNSEEN = new Set("style noscript noframes template".split(" "));
  const UNSTYLED = new Set("html head body title meta link base script svg math select".split(" "));
  const INLINE = new Set("a b button em i label small span strong time".split(" "));
  const ESCAPES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };
  const CLEAR = /^rgba\(.*, 0\)$/;
  const KEEPS_LINES = /^(pre|break)/;
  const TOO_LONG = Symbol();

  const parts = [];
  let size = 0;
  const write = (text) => {
    if ((size += text.length) > maxChars) throw TOO_LONG;
    parts.push(text);
  };
  // A form's fields hide its properties of the same name.
  const real = (node, name) => Reflect.get(Object.getPrototypeOf(node), name, node);
  const escaped = (text, special) => text.replace(special, (character) => ESCAPES[character]);

  const hiding = (element, style) => {
    if (style.display === "none") return "display:none";
    const isVisible = (inner) => getComputedStyle(inner).visibility === "visible";
    if (!isVisible(element) && ![...element.querySelectorAll("*")].some(isVisible)) return "visibility:hidden";
    const isPlaced = style.position === "absolute" || style.position === "fixed";
    if (parseFloat(style.textIndent) <= -999 || isOffScreen(element, style, isPlaced)) return "text-indent:-9999px";
    if (isPlaced && style.clip !== "auto") return `clip:${style.clip}`;
    if (/^inset\((50|100)%\)/.test(style.clipPath)) return `clip-path:${style.clipPath}`;
    if (/hidden|clip/.test(style.overflow) && !/inline$|contents/.test(style.display) && isFlat(element)) {
      return "overflow:hidden;height:0";
    }
    if (style.opacity !== "0") return "";
    const moves = style.animationName !== "none" || style.transform !== "none";
    return moves || parseFloat(style.transitionDuration) ? "" : "opacity:0";
  };
  const isOffScreen = (element, style, isPlaced) => {
    const isMoved = style.position === "relative" && Math.min(parseFloat(style.left), parseFloat(style.top)) <= -999;
    if (!isPlaced && !isMoved && !(parseFloat(style.marginLeft) <= -999)) return false;
    const box = element.getBoundingClientRect();
    const isFarOut = (start, end, scrolled) => start + scrolled <= -999 && end + scrolled <= 0;
    return isFarOut(box.left, box.right, scrollX) || isFarOut(box.top, box.bottom, scrollY);
  };
  const isFlat = (element) => element.offsetHeight <= 1 || element.offsetWidth <= 1;

  // The plain colour behind an element's text, or null where a picture or another layer may lie between, or a
  // background that a lost style sheet would have given.
  const backdropOf = (style, outer) => {
    if (style.backgroundImage !== "none") return null;
    if (!CLEAR.test(style.backgroundColor)) return style.backgroundColor;
    return !lostStyleSheet && style.position === "static" && style.display !== "grid" ? outer : null;
  };
  const isLegible = (style, backdrop) => {
    if (parseFloat(style.fontSize) <= 1 || style.visibility !== "visible") return false;
    if (style.textShadow !== "none" || parseFloat(style.webkitTextStrokeWidth)) return true;
    return !backdrop || !(style.color === backdrop || CLEAR.test(style.color));
  };

  // Whether its text is struck out, and whether its line breaks show otherwise than its parent's do.
  const textStyle = (element, style, outer) => {
    const spacing = element.localName !== "pre" && KEEPS_LINES.test(style.whiteSpace) !== KEEPS_LINES.test(outer.spacing);
    return (style.textDecorationLine.includes("line-through") ? "text-decoration:line-through;" : "") +
      (spacing ? `white-space:${style.whiteSpace}` : "");
  };

  // `outer` is what a node takes from its parent: whether styles still matter, the backdrop, legibility and spacing.
  const writeNode = (node, outer) => {
    if (node.nodeType === Node.ELEMENT_NODE) return writeElement(node, outer);
    if (node.nodeType !== Node.TEXT_NODE) return;
    const text = escaped(node.data, /[&<>]/g);
    write(outer.illegible && text.trim() ? `<span style="font-size:0">${text}</span>` : text);
  };

  const writeElement = (element, outer) => {
    let tag = element.localName;
    if (tag === "slot" && element.getRootNode().host) {
      return element.assignedNodes({ flatten: true }).forEach((node) => writeNode(node, outer));
    }
    if (asSeen && UNSEEN.has(tag)) return;
    // The converter guesses what a linked sheet would hide, which is of no use once the sheet has been applied.
    if (asSeen && tag === "link" && element.relList?.contains("stylesheet") && !lostStyleSheet) return;
    if (tag === "script" && !keepScripts && !/json|math/i.test(element.type)) return;

    const attributes = new Map([...real(element, "attributes")].map(({ name, value }) => [name, value]));
    let inner = { styled: outer.styled && !["head", "svg", "math", "select"].includes(tag) }, gap = "";
    if (outer.styled) {
      const style = getComputedStyle(element), hidden = UNSTYLED.has(tag) ? "" : hiding(element, style);
      const backdrop = backdropOf(style, outer.backdrop);
      if (hidden) {
        attributes.set("style", hidden);
      } else if (/none|hidden/.test(attributes.get("style"))) {
        // A style sheet may have overruled the inline style.
        attributes.set("style", `${attributes.get("style")};display:${style.display};visibility:visible`);
      }
      if (!hidden) {
        const added = textStyle(element, style, outer);
        if (added) attributes.set("style", `${attributes.get("style") ?? ""};${added}`);
      }
      if (/^(display|visibility)/.test(hidden)) inner = {};
      if (inner.styled) inner = { styled: true, backdrop, illegible: !isLegible(style, backdrop), spacing: style.whiteSpace };
      // Boxes side by side would read as one word: "60" and "125" as "60125".
      if (INLINE.has(tag) && /^(block|flex|grid)/.test(style.display) && !style.whiteSpace.startsWith("pre")) gap = " ";
    }
    // A script sets the state of a check box without touching its attribute.
    if (asSeen && tag === "input" && element.type === "checkbox") {
      if (element.checked) attributes.set("checked", "");
      else attributes.delete("checked");
    }
    if (element.ownerDocument !== document) {
      for (const name of ["href", "src"]) {
        if (attributes.has(name) && typeof element[name] === "string") attributes.set(name, element[name]);
      }
    }
    const framed = asSeen && element.contentDocument?.body?.textContent.trim() ? element.contentDocument.body : null;
    const holder = framed ?? element.shadowRoot ?? (tag === "template" ? element.content : element);
    if (framed) tag = "div";
    if (asSeen && tag === "frameset") tag = element === document.body ? "body" : "div";

    write(`${gap}<${tag}`);
    for (const [name, value] of attributes) write(` ${name}="${escaped(value, /[&"]/g)}"`);
    write(tag === "pre" && element.firstChild?.data?.startsWith("\n") ? ">\n" : ">");
    if (VOID.has(tag)) return;
    if (RAW.has(tag)) write(element.textContent.replaceAll(new RegExp(`</(?=${tag})`, "gi"), "<\\/"));
    else for (const child of real(holder, "childNodes")) writeNode(child, inner);
    write(`</${tag}>${gap}`);
  };

  try {
    if (document.doctype) write(`<!DOCTYPE ${document.doctype.name}>`);
    const root = document.documentElement;
    const canvas = root && getComputedStyle(root).colorScheme.includes("dark") ? null : "rgb(255, 255, 255)";
    if (root) writeElement(root, { styled: asSeen, backdrop: canvas });
  } catch (error) {
    if (error === TOO_LONG) return null;
    throw error;
  }
  const start = !document.doctype && !document.head?.firstChild && document.body?.firstChild?.data;
  const isFile = document.contentType !== "text/html" ? !document.contentType.includes("html")
    : /^\s*(%PDF-|PK\x03\x04|\{\s*"|\[\s*[{["\d])/.test(start || "");
  return { html: parts.join(""), url: location.href, isFile };
}
