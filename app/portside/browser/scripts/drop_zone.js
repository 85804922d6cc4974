// What to drop on for an element or a range that was named. A column's heading often stands above its drop zone.
(target) => {
  const MAX_LEVELS = 3;
  const { listensTo } = include("controls");
  const takesDrops = (element) => listensTo(element, ["drop", "dragover"]);
  const heading = target.closest?.("h1, h2, h3, h4, h5, h6, [role=heading], header") ?? target;
  if (!heading.parentElement || heading.closest("[draggable=true]")) return target;
  let column = heading;
  for (let level = 0; level < MAX_LEVELS && column && !takesDrops(column); level++, column = column.parentElement) {
    const zones = [...column.querySelectorAll("*")].filter((each) => takesDrops(each) && each.checkVisibility());
    if (zones.length) return zones.every((each) => zones[0].contains(each)) ? zones[0] : target;
  }
  return target;
}
