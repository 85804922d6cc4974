// Finds the rows and cells of tables and grids, and the column of each cell, so that an empty one keeps its place.
// The result remembers row spans, so make one for each reading.
() => {
  const MAX_CELL_CHARS = 80, MAX_COLUMNS = 60;
  const CELL_ROLE = /^((grid)?cell|(column|row)header)$/;
  const spannedRows = new Map();
  const leftOf = (element) => Math.round(element.getBoundingClientRect().left);
  const areShort = (elements) => [...elements].every((each) => each.textContent.trim().length <= MAX_CELL_CHARS);

  // Boxes side by side are a table's row if the next or the previous element has its boxes in the same places.
  function hasAlignedTwin(element) {
    const cells = [...element.children];
    const isTwin = (other) => other?.childElementCount === cells.length && other.offsetTop !== element.offsetTop &&
      cells.every((cell, at) => leftOf(cell) === leftOf(other.children[at]));
    return cells.length >= 3 && [element.previousElementSibling, element.nextElementSibling].some(isTwin) && areShort(cells);
  }

  // The state of a row that this element begins, or null. A CSS grid holds all its rows itself.
  function rowOf(element, style) {
    const row = { element, column: 0, next: 0 };
    if (style.display === "table-row" || element.getAttribute("role") === "row") return row;
    if (!/(flex|grid)$/.test(style.display) || element.childElementCount < 3) return null;
    if (hasAlignedTwin(element)) return { ...row, childrenAreCells: true };
    const widths = style.display.endsWith("grid") ? (style.gridTemplateColumns.match(/[\d.]+(?=px)/g) ?? []).map(Number) : [];
    if (widths.length < 2 || element.childElementCount <= widths.length || !areShort(element.children)) return null;
    let end = leftOf(element) + element.clientLeft + parseFloat(style.paddingLeft);
    const ends = widths.map((width) => (end += width + (parseFloat(style.columnGap) || 0)));
    return { ...row, childrenAreCells: true, ends, bottom: null };
  }

  const isCell = (element, style, row) => Boolean(row) && (
    row.childrenAreCells ? !/absolute|fixed/.test(style.position) && element.parentElement === row.element
      : style.display === "table-cell" || CELL_ROLE.test(element.getAttribute("role")));

  // How many separators come before this cell, and whether it begins a new line.
  function place(cell, row) {
    let column = row.next, isNewLine = false;
    if (row.ends) {
      const box = cell.getBoundingClientRect();
      column = row.ends.filter((end) => end <= box.left + 1).length;
      isNewLine = row.bottom !== null && (column < row.next || box.top > row.bottom);
      row.bottom = isNewLine ? box.bottom : Math.max(row.bottom ?? -Infinity, box.bottom);
    } else if (cell.rowSpan) {
      const section = row.element.parentElement, index = row.element.sectionRowIndex;
      const until = spannedRows.get(section) ?? spannedRows.set(section, []).get(section);
      while (until[column] > index) column++;
      if (cell.rowSpan > 1) for (let at = 0; at < Math.min(cell.colSpan, MAX_COLUMNS); at++) until[column + at] = index + cell.rowSpan;
    }
    const separators = Math.min(column - (isNewLine ? 0 : row.column), MAX_COLUMNS);
    [row.column, row.next] = [column, column + (cell.colSpan ?? 1)];
    return { separators, isNewLine };
  }

  // A grid that reuses its elements keeps them in any order.
  function inOrder(element) {
    const first = element.firstElementChild, name = ["ariaColIndex", "ariaRowIndex"].find((each) => first?.[each]);
    const isIndexed = name && [...element.children].every((child) => child[name]);
    return isIndexed ? [...element.children].sort((one, other) => one[name] - other[name]) : element.childNodes;
  }

  return { rowOf, isCell, place, inOrder };
}
