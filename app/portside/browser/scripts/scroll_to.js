// Scrolls the page to an offset, or its largest pane if the page itself stays put, as an application's does.
(offset) => {
  const room = (element) => element.scrollHeight - element.clientHeight;
  const area = (element) => element.clientWidth * element.clientHeight;
  const page = document.scrollingElement ?? document.documentElement;
  const [pane] = [...document.querySelectorAll("body, body *")]
    .filter((element) => room(element) > room(page) && area(element) > (innerWidth * innerHeight) / 4)
    .filter((element) => /auto|scroll/.test(getComputedStyle(element).overflowY))
    .sort((first, second) => area(second) - area(first));
  const scroller = pane && room(page) < innerHeight / 4 ? pane : page;
  scroller.scrollTo({ top: offset, behavior: "instant" });
  return {
    top: Math.round(scroller.scrollTop),
    width: page.scrollWidth,
    height: innerHeight + Math.max(room(scroller), 0),
    title: document.title.slice(0, 500),
  };
}
