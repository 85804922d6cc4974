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

  let moved = false;
  for (const element of [document.scrollingElement, pane].filter(Boolean)) {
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
