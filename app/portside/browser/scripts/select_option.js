// Selects the option at a place among those on offer, or toggles it in a list for several. Null if it is disabled,
// and otherwise whether the option should now be selected.
(list, place) => {
  const option = [...list.options].filter((each) => !each.hidden)[place];
  if (option.matches(":disabled")) return null;
  list.focus();
  const isSelected = (option.selected = !(list.multiple && option.selected));
  for (const type of ["input", "change"]) list.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
  return isSelected;
}
