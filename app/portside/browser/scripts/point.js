// Where a person would point at an element or a range of text, in its frame's viewport: see `Point` in pointer.py.
// `aim` is the wanted place within its box, as two fractions.
async (target, { aim, mayScroll }) => {
  const INTERACTIVE = "a[href], button, input, select, textarea, [role=button], [role=checkbox]";
  const FRACTIONS = [0.5, 0.3, 0.7, 0.1, 0.9];
  const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.getRootNode().host;
  const holds = (outer, inner) => Boolean(inner) && (outer === inner || holds(outer, parentOf(inner)));
  const start = target.commonAncestorContainer ?? target, element = start.nodeType === Node.ELEMENT_NODE ? start : start.parentElement;

  function boxes() {
    const sized = (source) => [...source.getClientRects()].filter((box) => box.width && box.height);
    const contents = new Range();
    contents.selectNodeContents(element);
    return sized(target).length ? sized(target) : sized(contents);
  }

  function hitAt(x, y, root = document) {
    const hit = root.elementFromPoint(x, y);
    return hit?.shadowRoot && hit.shadowRoot !== root ? hitAt(x, y, hit.shadowRoot) ?? hit : hit;
  }

  // A card's own see-through layer takes the click for all that is under it. So does the drawing of a check box.
  function isOwnLayer(hit) {
    const style = getComputedStyle(hit), box = hit.getBoundingClientRect();
    let card = hit;
    while (!holds(card, element)) {
      if (getComputedStyle(card).position === "fixed") return false;
      card = parentOf(card);
    }
    if (card === document.body || card === document.documentElement) return false;
    if (element.localName === "input" && card.querySelectorAll(INTERACTIVE).length === 1) return true;
    const isClear = style.opacity === "0" || (style.backgroundColor === "rgba(0, 0, 0, 0)" && style.backgroundImage === "none");
    const isStretchedLink = hit.matches("a") && getComputedStyle(hit, "::after").position === "absolute";
    return isClear && box.height < innerHeight && (isStretchedLink || !(hit.innerText?.trim() || hit.matches("img, iframe, canvas, svg *")));
  }

  // Lower is better.
  const RANKS = ["clear", "nested", "layer", "covered"];
  function rankOf(hit) {
    if (!hit) return 3;
    if (holds(element, hit)) return holds(element, hit.closest(INTERACTIVE)) && hit.closest(INTERACTIVE) !== element ? 1 : 0;
    if ([...(element.labels ?? [])].some((label) => holds(label, hit))) return 0;
    // A label that lets clicks through hands them to the shape or the box that it is drawn on.
    const around = [parentOf(element), parentOf(parentOf(element) ?? element)].filter((box) => box && !box.matches("body, html"));
    const letsThrough = getComputedStyle(element).pointerEvents === "none";
    if (letsThrough && (holds(hit, element) ? !hit.matches("body, html") : around.some((box) => holds(box, hit)))) return 2;
    if (holds(hit, element)) return 3;
    return isOwnLayer(hit) ? 2 : 3;
  }

  function best() {
    let found = null;
    for (const box of boxes().slice(0, 10)) {
      const left = Math.max(box.left, 0), width = Math.min(box.right, innerWidth) - left;
      const top = Math.max(box.top, 0), height = Math.min(box.bottom, innerHeight) - top;
      if (width <= 0 || height <= 0) continue;
      for (const [across, down] of [aim, ...FRACTIONS.flatMap((y) => FRACTIONS.map((x) => [x, y]))]) {
        const x = left + width * across, y = top + height * down, hit = hitAt(x, y), rank = rankOf(hit);
        if (!found || rank < found.rank) found = { x, y, width: box.width, height: box.height, rank, hit };
        if (!rank) return found;
      }
    }
    return found;
  }

  if (!element.isConnected) return { state: "gone" };
  if (mayScroll) element.scrollIntoViewIfNeeded(true);
  await new Promise(requestAnimationFrame);
  let found = best();
  if (mayScroll && !(found?.rank < 2)) {
    // A fixed header may lie over it, or it is a few words of a long text.
    element.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
    if (target !== element && boxes().length) scrollBy({ top: boxes()[0].top - innerHeight / 2, behavior: "instant" });
    found = best();
  }
  if (!found) return { state: "unseen" };
  const { x, y, width, height, rank } = found;
  return { state: RANKS[rank], x, y, width, height };
}
