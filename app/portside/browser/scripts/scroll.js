// Scrolls the box that holds `start`, or else the page and its largest box. Tells whether anything moved.
// It goes a screen at a time until the text changes, since a list that draws only what is in sight would skip rows.
async (start, [way, mostScreens]) => {
  const MAX_PAUSES = 15;
  const page = document.scrollingElement ?? document.documentElement;
  const scrolls = (box) =>
    box.scrollHeight > box.clientHeight + 1 && (box === page || /auto|scroll/.test(getComputedStyle(box).overflowY));
  const within = (root) =>
    [...root.querySelectorAll("*")].flatMap((each) => [each, ...(each.shadowRoot ? within(each.shadowRoot) : [])]);
  const area = (box) => box.clientWidth * box.clientHeight;
  const move = (box) => {
    const before = box.scrollTop, screen = box.clientHeight * 0.9;
    const top = { top: 0, up: before - screen, down: before + screen, bottom: box.scrollHeight }[way];
    box.scrollTo({ top, behavior: "instant" });
    return box.scrollTop !== before;
  };

  let around = start;
  while (around && !scrolls(around)) around = around.parentElement ?? around.getRootNode().host;
  const others = within(document).filter((box) => box !== page && scrolls(box)).sort((a, b) => area(b) - area(a));
  const boxes = around ? [around] : [page, ...others.slice(0, 1)];
  const text = () => boxes.map((box) => box.textContent).join(), before = text();
  const pause = () => new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn, 20)));
  // Whether the view has gone past the first or the last text of a box. Such a list draws its next rows after a delay.
  const isPastText = (box) => {
    const walker = document.createTreeWalker(box, NodeFilter.SHOW_TEXT, (node) => Boolean(node.data.trim()));
    const isUp = way === "up" || way === "top", node = isUp ? walker.firstChild() : walker.lastChild();
    const edge = node?.parentElement.getBoundingClientRect(), view = box.getBoundingClientRect();
    return box !== page && edge?.height > 0 && (isUp ? edge.top > view.top + edge.height : edge.bottom < view.bottom - edge.height);
  };
  let screens = 0;
  while (screens < mostScreens && text() === before && boxes.map(move).includes(true)) {
    screens++;
    await pause();
    for (let count = 0; count < MAX_PAUSES && text() === before && boxes.some(isPastText); count++) await pause();
  }
  return screens > 0;
}
