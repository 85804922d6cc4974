// Chooses the option at a place among those on offer, and tells whether it may be chosen. A list for several toggles it.
(list, place) => {
  const option = [...list.options].filter((each) => !each.hidden)[place];
  if (option.matches(":disabled")) return false;
  list.focus();
  option.selected = !(list.multiple && option.selected);
  for (const type of ["input", "change"]) list.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
  return true;
}
