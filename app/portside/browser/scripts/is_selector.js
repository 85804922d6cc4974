// Whether the text is a CSS selector.
(selector) => {
  try {
    document.querySelector(selector);
    return true;
  } catch {
    return false;
  }
}
