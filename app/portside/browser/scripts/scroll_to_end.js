// Scrolls the page, and its largest inner pane, to the end. Tells whether anything moved.
async () => {
  const MAX_STEPS = 12;
  const frame = () => new Promise((done) => requestAnimationFrame(done));
  const room = (element) => element.scrollHeight - element.clientHeight - element.scrollTop;
  const area = (element) => element.clientWidth * element.clientHeight;
  const [pane] = [...document.querySelectorAll("body, body *")]
    .filter((element) => element.clientHeight > 100 && room(element) > 1)
    .filter((element) => /auto|scroll/.test(getComputedStyle(element).overflowY))
    .sort((first, second) => area(second) - area(first));

  // For rewind.js. Our world's globals outlast this call, and the page cannot see them.
  const walker = document.createTreeWalker(document.body ?? document, NodeFilter.SHOW_TEXT), texts = [];
  while (walker.nextNode()) texts.push([walker.currentNode, walker.currentNode.data.trim()]);
  globalThis.beforeScroll = { texts, scrolled: [document.scrollingElement, pane].filter(Boolean) };

  let moved = false;
  for (const element of beforeScroll.scrolled) {
    // A screen at a time, so that whatever waits to come into view does.
    const distance = room(element), step = Math.max(element.clientHeight, distance / MAX_STEPS, 1);
    const start = element.scrollTop;
    for (let gone = 0; gone < distance; gone += step) {
      element.scrollBy({ top: step, behavior: "instant" });
      await frame();
    }
    moved ||= element.scrollTop > start;
  }
  return moved;
}
