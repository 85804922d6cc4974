// Whether what lies over the middle of a control is a part of the same widget, so that a person's click lands there.
(element) => {
  element.scrollIntoViewIfNeeded?.(true);
  const box = element.getBoundingClientRect();
  const top = element.getRootNode().elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
  if (!top || element.contains(top) || !element.matches("input")) return false;
  return [...element.labels].some((label) => label.contains(top)) || (element.parentElement?.contains(top) && !top.closest("a, button, input") && element.parentElement.querySelectorAll("input, button, a").length === 1);
}
