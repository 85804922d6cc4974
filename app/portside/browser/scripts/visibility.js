// What a person can see: the one rule for rendering and for sessions. Hidden text is where instructions for a model get
// planted. convert/html/clean/styles.py applies the same thresholds to static HTML.
// The result caches styles, so make one for each reading. `lostStyleSheet` says that backgrounds may be missing.
(lostStyleSheet = false) => {
  const MIN_FONT_PX = 4, MIN_OPACITY = 0.1, MIN_SCALE = 0.2, FAR_LEFT_PX = 999, FAR_RIGHT_PX = 3000;
  // Colours that differ by less than this in every channel look the same.
  const MIN_CONTRAST = 10;
  const ANIMATED = /anim|fade|reveal|scroll|slide|transition/i;
  const WHITE = [255, 255, 255, 1];

  const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.getRootNode().host;
  const isPlaced = (style) => style.position === "absolute" || style.position === "fixed";
  const matrixOf = (style) => (style.transform === "none" ? null : new DOMMatrix(style.transform));
  const opacityOf = (style) => style.opacity * (/opacity\(([\d.e-]+)\)/.exec(style.filter)?.[1] ?? 1);
  // Null for another colour space, which is not compared.
  const rgba = (colour) => (colour.startsWith("rgb") ? [...colour.match(/[\d.]+/g).map(Number), 1].slice(0, 4) : null);

  // How the element, with all that it holds, is hidden, or "" if it is not. The words are those of `Hiding`.
  function hiding(element, style) {
    if (style.display === "contents") return "";
    if (style.display === "none" || style.contentVisibility === "hidden") return "folded";
    if (element === document.body || element === document.documentElement) return "";
    if (isClippedAway(style) || isOffScreen(element, style)) return "concealed";
    if (isCollapsed(element, style)) return "folded";
    return isFaint(style) && !willAppear(element, style) ? "faded" : "";
  }

  const isClippedAway = (style) =>
    /^(inset\((50|100)%|circle\(0)/.test(style.clipPath) || (isPlaced(style) && /^rect\(([01]px,? ?){4}\)$/.test(style.clip));

  function isCollapsed(element, style) {
    if (style.overflow === "visible" || style.display === "inline") return false;
    const { width, height } = element.getBoundingClientRect();
    if (!((width <= 1 && style.overflowX !== "visible") || (height <= 1 && style.overflowY !== "visible"))) return false;
    // A box that cuts off its content does not cut a dialog that is fixed to the screen.
    const isLayer = (child) => getComputedStyle(child).position === "fixed" && child.checkVisibility();
    return style.position === "fixed" || ![...element.children].some(isLayer);
  }

  function isFaint(style) {
    const matrix = matrixOf(style), [x, y = x] = style.scale === "none" ? [1] : style.scale.split(" ");
    const scale = matrix?.is2D ? Math.min(Math.hypot(matrix.a, matrix.b), Math.hypot(matrix.c, matrix.d)) : 1;
    return opacityOf(style) < MIN_OPACITY || scale * Math.min(Math.abs(x), Math.abs(y)) < MIN_SCALE;
  }

  // Whether an animation brings it in, or scrolling will. A closed menu or a tooltip lies outside the flow.
  function willAppear(element, style) {
    const endsVisible = ({ effect, playState }) => {
      const last = effect.getKeyframes().at(-1);
      return playState !== "finished" && Boolean(last) && (last.opacity >= MIN_OPACITY || last.computedOffset < 1);
    };
    if (element.getAnimations().some(endsVisible)) return true;
    if (isPlaced(style)) return false;
    const matrix = matrixOf(style), box = element.getBoundingClientRect();
    if (opacityOf(style) < MIN_OPACITY && (matrix?.e || matrix?.f || style.translate !== "none")) return true;
    const isInView = box.top >= 0 && box.bottom <= innerHeight * 0.75;
    const isNamed = ANIMATED.test(element.getAttribute("class")) || element.matches("[data-aos], [data-w-id]");
    return !isInView && (isNamed || parseFloat(style.transitionDuration) > 0 || style.animationName !== "none");
  }

  // Whether it was moved to where no ordinary scrolling leads.
  function isOffScreen(element, style) {
    const matrix = matrixOf(style);
    const shifts = [style.left, style.top, style.marginLeft, style.marginTop, style.translate, matrix?.e, matrix?.f];
    if (!isPlaced(style) && !shifts.some((shift) => Math.abs(parseFloat(shift)) >= FAR_LEFT_PX)) return false;
    const isOut = (box) => isBoxOffScreen(element, style, box);
    if (!isOut(element.getBoundingClientRect())) return false;
    // A carousel's track is moved away while one of its slides shows.
    const contents = contentsBox(element);
    return contents.width || contents.height ? isOut(contents) : element.getBoundingClientRect().height > 0;
  }

  function contentsBox(element) {
    const range = element.ownerDocument.createRange();
    range.selectNodeContents(element);
    return range.getBoundingClientRect();
  }

  function isBoxOffScreen(element, style, { left, top, right, bottom }) {
    const view = element.ownerDocument.defaultView;
    if (style.position === "fixed" && (left >= view.innerWidth || right <= 0 || top >= view.innerHeight)) return true;
    if (right > 0 && bottom > 0 && left + view.scrollX < FAR_RIGHT_PX) return false;
    for (let above = parentOf(element); above; above = parentOf(above)) {
      const { direction, flexDirection } = getComputedStyle(above);
      right += direction === "rtl" ? Math.min(above.scrollWidth - above.clientWidth, FAR_RIGHT_PX) : above.scrollLeft;
      bottom += flexDirection === "column-reverse" ? above.scrollHeight : above.scrollTop;
    }
    if (right <= 0 || bottom <= 0) return true;
    // A wide grid's cell lies within its row, and a carousel's slide next to the one before it.
    const parent = parentOf(element), previous = element.previousElementSibling?.getBoundingClientRect();
    const isNextSlide = previous?.width > 200 && Math.abs(previous.right - left) < 100;
    const isAttached = parent.getBoundingClientRect().right >= left || isNextSlide;
    return left + view.scrollX >= FAR_RIGHT_PX && !isAttached;
  }

  // The opacity with which an element is drawn, and the plain colour behind its text. That is null where a picture or
  // another layer may lie between.
  const painted = new Map();
  function paintOf(element, style = getComputedStyle(element)) {
    if (!painted.has(element)) {
      const parent = parentOf(element), isRoot = !parent || element.localName === "body";
      const canvas = style.colorScheme.includes("dark") || element.ownerDocument.defaultView.frameElement ? null : WHITE;
      const outer = parent ? paintOf(parent) : { opacity: 1, backdrop: canvas }, background = rgba(style.backgroundColor);
      const isLayered = lostStyleSheet || style.position !== "static" || style.display === "grid";
      const plain = background?.[3] === 1 ? background : background?.[3] === 0 && !isLayered ? outer.backdrop : null;
      const opacity = opacityOf(style);
      painted.set(element, {
        // One that is faint by itself has been judged by `hiding`.
        opacity: outer.opacity * (isRoot || opacity < MIN_OPACITY ? 1 : opacity),
        backdrop: style.backgroundImage === "none" ? plain : null,
        fillsText: outer.fillsText || style.backgroundClip.includes("text"),
      });
    }
    return painted.get(element);
  }

  // Whether the text that stands directly in the element can be read.
  function isLegible(element, style) {
    if (style.visibility !== "visible") return false;
    const { opacity, backdrop, fillsText } = paintOf(element, style);
    // A drawing has units and colours of its own.
    if (element.ownerSVGElement) return opacity >= MIN_OPACITY && element.getBoundingClientRect().height >= MIN_FONT_PX;
    const indent = parseFloat(style.textIndent);
    if (parseFloat(style.fontSize) < MIN_FONT_PX || indent <= -FAR_LEFT_PX || indent >= FAR_RIGHT_PX) return false;
    const colour = rgba(style.webkitTextFillColor);
    if (!colour || fillsText || style.textShadow !== "none" || parseFloat(style.webkitTextStrokeWidth)) return opacity >= MIN_OPACITY;
    if (opacity * colour[3] < MIN_OPACITY) return isOverCanvas(element, style);
    return !backdrop || [0, 1, 2].some((channel) => Math.abs(colour[channel] - backdrop[channel]) >= MIN_CONTRAST);
  }

  // A document viewer lays transparent text over its drawing of that text.
  const isOverCanvas = (element, style) =>
    isPlaced(style) && Boolean(element.offsetParent?.previousElementSibling?.matches("canvas, :has(> canvas)"));

  // Whether the element has a box, and neither it nor anything around it is hidden.
  function isShown(element) {
    const style = getComputedStyle(element);
    if (style.visibility !== "visible" || !(element.checkVisibility() || style.display === "contents")) return false;
    for (let above = element; above; above = parentOf(above)) if (hiding(above, getComputedStyle(above))) return false;
    return true;
  }

  // A box that cuts off its content, and that a person cannot scroll, hides what lies beside it: a carousel's other
  // slides. Rendering keeps those, as it does all that a click would show. A clip is {element, box}, or null.
  function clipWithin(element, style, outer) {
    if (style.overflowX === "visible" || style.display === "inline" || element.ownerSVGElement) return outer;
    const page = window[Symbol.for("portside.page")], isRoot = element === document.body;
    const scrolls = /auto|scroll/.test(style.overflow) || ["wheel", "scroll"].some((type) => page?.listeners.get(element)?.has(type));
    // A grid moves its header along with its rows.
    if (isRoot || scrolls || element.closest("table, [role=grid], [role=treegrid]")) return null;
    return { element, box: element.getBoundingClientRect(), isVertical: style.overflowY !== "visible" && element.clientHeight < innerHeight * 0.6 };
  }
  const clipFor = (element, style, clip) =>
    clip && style.position !== "fixed" && (style.position !== "absolute" || clip.element.contains(element.offsetParent)) ? clip : null;
  function isOutside(element, clip) {
    if (!clip) return false;
    const isOut = ({ left, top, right, bottom, width, height }) => width > 0 && height > 0 &&
      (left >= clip.box.right - 1 || right <= clip.box.left + 1 || (clip.isVertical && (top >= clip.box.bottom - 1 || bottom <= clip.box.top + 1)));
    return isOut(element.getBoundingClientRect()) && (!element.firstElementChild || isOut(contentsBox(element)));
  }

  return { hiding, isOffScreen, isLegible, isShown, clipWithin, clipFor, isOutside };
}
