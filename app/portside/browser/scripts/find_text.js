// The places that show this text, in lower case: elements that show just it, or with `isPart` ranges of longer texts.
([text, isPart]) => {
  const MAX_FOUND = 20;
  const TOGGLE_OR_DISABLED = "button:disabled, [aria-disabled=true], [type=checkbox], [type=radio], [role=checkbox], [role=radio], [role=switch]";
  const visibility = include("visibility")(), found = [];
  const says = (element) => element.textContent.length < text.length + 1000 &&
    element.textContent.replace(/[\s\u200b]+/g, " ").trim().toLowerCase() === text;
  const isReadable = (element) => visibility.isShown(element) && visibility.isLegible(element, getComputedStyle(element));
  const escaped = text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replaceAll(" ", "\\s+");
  const asWords = new RegExp(`(?<![\\p{sc=Latin}\\p{N}])${escaped}(?![\\p{sc=Latin}\\p{N}])`, "giu");

  function rangesIn(node) {
    return [...node.data.matchAll(asWords)].map(({ index, 0: words }) => {
      const range = new Range();
      range.setStart(node, index);
      range.setEnd(node, index + words.length);
      return range;
    });
  }

  (function search(root) {
    for (const element of root.querySelectorAll("*")) {
      if (found.length > MAX_FOUND) return;
      if (element.shadowRoot) search(element.shadowRoot);
      const here = isPart
        ? [...element.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE).flatMap(rangesIn)
        : says(element) && ![...element.children].some(says) ? [element] : [];
      // A check box or a disabled control is found by its label, so that its state is heeded.
      const isOwned = here.length && (element.closest(TOGGLE_OR_DISABLED) || element.closest("label")?.control?.matches(TOGGLE_OR_DISABLED));
      if (here.length && !(isOwned && !isPart) && isReadable(element)) found.push(...here);
    }
  })(document);
  return found;
}
