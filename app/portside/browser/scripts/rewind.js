// A virtual list drops the rows that leave the view. If the last scroll lost text so, scrolls to the top and returns true.
async () => {
  const MIN_LOST_TEXTS = 5;
  const FRAMES_TO_REDRAW = 5;
  const { texts = [], scrolled = [] } = globalThis.beforeScroll ?? {};
  const changed = texts.filter(([node, text]) => text && (!node.isConnected || node.data.trim() !== text));
  if (changed.length < MIN_LOST_TEXTS) return false;
  // A page may also draw its whole list anew, with more rows.
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), present = new Set();
  while (walker.nextNode()) present.add(walker.currentNode.data.trim());
  if (changed.filter(([, text]) => !present.has(text)).length < MIN_LOST_TEXTS) return false;
  for (const element of scrolled) element.scrollTo({ top: 0, behavior: "instant" });
  for (let count = 0; count < FRAMES_TO_REDRAW; count++) await new Promise(requestAnimationFrame);
  return true;
}
