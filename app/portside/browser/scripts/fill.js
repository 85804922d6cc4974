// Keys go to whichever frame has the focus, which a page of another origin could seize. This goes to the field alone.
(field, text) => {
  field.focus();
  Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(field, text);
  for (const type of ["input", "keyup", "change"]) field.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
}
