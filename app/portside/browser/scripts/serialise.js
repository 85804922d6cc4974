// The DOM as HTML, with open shadow roots in place, or null if that is longer than `maxChars`.
// With `asSeen`, frames of the same origin are in place too, and what the style sheets hide is written as inline
// style, in the forms that convert/html/clean/styles.py reads. The converter decides what to keep of it.
// An element that collect_rows.js has read is written with all its rows, once.
({ maxChars, asSeen, keepScripts, lostStyleSheet, root = document.documentElement }) => {
  const VOID = new Set("area base br col embed frame hr img input link meta source track wbr".split(" "));
  const RAW = new Set("script style noscript xmp noembed noframes".split(" "));
  const UNSEEN = new Set("style noscript noframes template".split(" "));
  const UNSTYLED = new Set("html head body title meta link base script svg math select".split(" "));
  const INLINE = new Set("a b button em i label small span strong time".split(" "));
  const ESCAPES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };
  const HIDING_STYLES = { folded: "display:none", concealed: "text-indent:-9999px", faded: "opacity:0" };
  const HIDING_PROPERTY = /(?<![\w-])(opacity|left|right|top|transform|font-size)\s*:[^;]*/gi;
  const KEEPS_LINES = /^(pre|break)/;
  const TOO_LONG = Symbol();

  const standIns = new Map((globalThis.standIns ?? []).map(([find, html]) => [find(), html]));
  delete globalThis.standIns;
  const parts = [];
  let size = 0;
  const write = (text) => {
    if ((size += text.length) > maxChars) throw TOO_LONG;
    parts.push(text);
  };
  // A form's fields hide its properties of the same name.
  const real = (node, name) => Reflect.get(Object.getPrototypeOf(node), name, node);
  const escaped = (text, special) => text.replace(special, (character) => ESCAPES[character]);

  const visibility = include("visibility")(lostStyleSheet);
  const hidingStyle = (element, style) => {
    const isVisible = (inner) => getComputedStyle(inner).visibility === "visible";
    const isBlank = style.visibility !== "visible" && ![...element.querySelectorAll("*")].some(isVisible);
    return style.display !== "none" && isBlank ? "visibility:hidden" : HIDING_STYLES[visibility.hiding(element, style)];
  };

  // Whether its text is struck out or raised, and whether its line breaks show otherwise than its parent's do.
  const textStyle = (element, style, outer) => {
    const spacing = element.localName !== "pre" && KEEPS_LINES.test(style.whiteSpace) !== KEEPS_LINES.test(outer.spacing);
    return (style.textDecorationLine.includes("line-through") ? "text-decoration:line-through;" : "") +
      (["super", "sub"].includes(style.verticalAlign) ? `vertical-align:${style.verticalAlign};` : "") +
      (spacing ? `white-space:${style.whiteSpace}` : "");
  };

  // `outer` is what a node takes from its parent: whether styles still matter, legibility and spacing.
  const writeNode = (node, outer) => {
    if (node.nodeType === Node.ELEMENT_NODE) return writeElement(node, outer);
    if (node.nodeType !== Node.TEXT_NODE) return;
    const text = escaped(node.data, /[&<>]/g);
    write(outer.isLegible && text.trim() && !outer.isLegible() ? `<span style="font-size:0">${text}</span>` : text);
  };

  const writeElement = (element, outer) => {
    if (standIns.has(element)) return write(standIns.get(element));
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
      const style = getComputedStyle(element), hidden = UNSTYLED.has(tag) ? "" : hidingStyle(element, style);
      if (hidden) {
        attributes.set("style", hidden);
      } else {
        // The inline style may say what a style sheet has overruled, or what an animation is about to change.
        const ownStyle = UNSTYLED.has(tag) ? attributes.get("style") : attributes.get("style")?.replace(HIDING_PROPERTY, "");
        const shown = /none|hidden/.test(ownStyle) ? `display:${style.display};visibility:visible` : "";
        const styles = [ownStyle, shown, textStyle(element, style, outer)].filter(Boolean).join(";");
        if (styles || attributes.has("style")) attributes.set("style", styles);
      }
      if (/^(display|visibility)/.test(hidden)) inner = {};
      if (inner.styled) inner = { styled: true, isLegible: () => visibility.isLegible(element, style), spacing: style.whiteSpace };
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
    if (document.doctype && root === document.documentElement) write(`<!DOCTYPE ${document.doctype.name}>`);
    if (root) writeElement(root, { styled: asSeen });
  } catch (error) {
    if (error === TOO_LONG) return null;
    throw error;
  }
  const start = !document.doctype && !document.head?.firstChild && document.body?.firstChild?.data;
  const isFile = document.contentType !== "text/html" ? !document.contentType.includes("html")
    : /^\s*(%PDF-|PK\x03\x04|\{\s*"|\[\s*[{["\d])/.test(start || "");
  return { html: parts.join(""), url: location.href, isFile };
}
