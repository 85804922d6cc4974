// What a person can see. Text that is hidden from people is where instructions for a model get planted.
{
  parentOf(node) {
    return node.assignedSlot ?? node.parentElement ?? node.getRootNode().host;
  },

  childrenOf(element) {
    if (element.localName === "slot" && element.assignedNodes().length) return element.assignedNodes();
    const isShut = element.localName === "details" && !element.open;
    return isShut ? element.querySelectorAll(":scope > summary") : (element.shadowRoot ?? element).childNodes;
  },

  // Whether nothing of it shows, nor of anything inside it.
  isHidden(element, style) {
    if (style.display === "contents") return false;
    if (!element.checkVisibility() || style.contentVisibility === "hidden" || Number(style.opacity) < 0.05) return true;
    if (element === document.body) return false;
    const box = element.getBoundingClientRect();
    const isCut = (size, overflow) => size <= 1 && overflow !== "visible" && style.display !== "inline";
    if (isCut(box.width, style.overflowX) || isCut(box.height, style.overflowY)) return !this.holdsLayer(element, style);
    if (/^(inset\((50|100)%|circle\(0)/.test(style.clipPath) || /^matrix\(0, 0, 0, /.test(style.transform)) return true;
    if (style.position === "static") return false;
    if (/^rect\(([01]px,? ?){4}\)$/.test(style.clip)) return true;
    if (!box.width || !box.height) return false;
    if (style.position === "fixed" && (box.left >= innerWidth || box.right <= 0)) return true;
    return this.isOffPage(element, box);
  },

  // A box that cuts off its content does not cut a dialog that is fixed to the screen.
  holdsLayer(element, style) {
    const isLayer = (child) => getComputedStyle(child).position === "fixed" && child.checkVisibility();
    return style.position !== "fixed" && [...element.children].some(isLayer);
  },

  // Whether no scrolling brings it into view.
  isOffPage(element, box) {
    let { right, bottom } = box;
    if (right > 0 && bottom > 0) return false;
    for (let above = this.parentOf(element); above; above = this.parentOf(above)) {
      right += getComputedStyle(above).direction === "rtl" ? above.scrollWidth - above.clientWidth : above.scrollLeft;
      bottom += getComputedStyle(above).flexDirection === "column-reverse" ? above.scrollHeight : above.scrollTop;
    }
    return right <= 0 || bottom <= 0;
  },

  // Whether the text that stands directly in it can be read.
  isLegible(element, style) {
    if (style.visibility !== "visible" || parseFloat(style.fontSize) < 3 || parseFloat(style.textIndent) < -900) return false;
    if (element instanceof SVGElement || style.textShadow !== "none") return true;
    for (let above = element, isLayered = false; above; above = this.parentOf(above)) {
      const behind = above === element ? style : getComputedStyle(above);
      if (behind.backgroundImage !== "none" || behind.backgroundClip === "text") return true;
      if (/^rgba.*, 0\)$/.test(style.color)) return false;
      // Over another element, such as a photograph, the colour behind it is not known.
      if (behind.backgroundColor !== "rgba(0, 0, 0, 0)") return isLayered || behind.backgroundColor !== style.color;
      isLayered ||= behind.position !== "static" || behind.display === "grid";
      if (above === document.documentElement) {
        return isLayered || behind.colorScheme.includes("dark") || style.color !== "rgb(255, 255, 255)";
      }
    }
    return true;
  },

  isShown(element) {
    for (let above = element; above; above = this.parentOf(above)) {
      if (this.isHidden(above, getComputedStyle(above))) return false;
    }
    return getComputedStyle(element).visibility === "visible";
  },
}
