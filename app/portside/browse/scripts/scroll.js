// Scrolls the box that holds `start`, or else the page or its largest box. Tells whether anything moved.
(start, way) => {
  const page = document.scrollingElement ?? document.documentElement;
  const scrolls = (box) => box.scrollHeight > box.clientHeight + 1 && (box === page || /auto|scroll/.test(getComputedStyle(box).overflowY));
  const move = (box) => {
    const before = box.scrollTop, screen = box.clientHeight * 0.9;
    box.scrollTo({ top: { top: 0, up: before - screen, down: before + screen, bottom: box.scrollHeight }[way], behavior: "instant" });
    return box.scrollTop !== before;
  };
  for (let box = start; box; box = box.parentElement ?? box.getRootNode().host) {
    if (scrolls(box)) return move(box);
  }
  const within = (root) => [...root.querySelectorAll("*")].flatMap((each) => [each, ...(each.shadowRoot ? within(each.shadowRoot) : [])]);
  const area = (box) => box.clientWidth * box.clientHeight;
  const boxes = within(document).filter((box) => box !== page && scrolls(box)).sort((one, other) => area(other) - area(one));
  return [page, ...boxes.slice(0, 1)].map(move).includes(true);
}
