// Reads the rows of grids, and of lists that draw only what is in sight, by scrolling each from top to end.
// Call it again while it answers "loading" (after the page has settled) or "busy". It ends with "done", or with "gap"
// if rows were skipped. With `finish`, it puts the scroll positions back and leaves the rows for serialise.js.
async ({ maxChars, isEndless, finish }) => {
  const SLICE_MS = 1000,
    REDRAW_MS = 400,
    MAX_BOXES = 3,
    MIN_LOST_ROWS = 3,
    MAX_IDLE_WAITS = 2;
  const GRID = "[role=grid], [role=treegrid], [role=table], table[aria-rowcount]";
  const ROW = "[role=row], tr",
    HEADER = "[role=columnheader], thead th";
  const CELL = "[role=gridcell], [role=cell], [role=rowheader], [role=columnheader], td, th";
  const PLACEHOLDER = /^(loading)?[^\p{L}\p{N}]*$/iu;

  const page = document.scrollingElement ?? document.documentElement;
  const frame = () => new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
  const all = (root) =>
    [...root.querySelectorAll("*")].flatMap((each) => [each, ...(each.shadowRoot ? all(each.shadowRoot) : [])]);
  const parentOf = (element) => element.parentElement ?? element.getRootNode().host;
  const box = (element) => element.getBoundingClientRect();
  const isShown = (element) => box(element).width > 0 && box(element).height > 0;
  const textOf = (element) => element.textContent.replace(/\s+/g, " ").trim();
  const number = (element, name) => parseInt(element.getAttribute(name)) || 0;
  const htmlOf = (root) => include("serialise")({ maxChars, asSeen: true, root })?.html ?? "";
  const scrollsDown = (each) =>
    each.scrollHeight > each.clientHeight + 1 && /auto|scroll/.test(getComputedStyle(each).overflowY);
  const scrollsAcross = (each) =>
    each.scrollWidth > each.clientWidth + 1 && /auto|scroll/.test(getComputedStyle(each).overflowX);
  const around = (start, test) =>
    start && start !== document.documentElement ? (test(start) ? start : around(parentOf(start), test)) : null;
  const placeOf = (scroller) => `${scroller.scrollTop} ${scroller.scrollLeft}`;
  const depthIn = (scroller, element) =>
    box(element).top - (scroller === page ? 0 : box(scroller).top) + scroller.scrollTop;

  // Scrolls, and waits until what `read` gives has changed and come to rest. Tells whether anything moved.
  async function scroll(scroller, to, read, patience = REDRAW_MS) {
    const before = read(),
      from = placeOf(scroller);
    if (!state.positions.has(scroller))
      state.positions.set(scroller, { top: scroller.scrollTop, left: scroller.scrollLeft });
    scroller.scrollTo({ ...to, behavior: "instant" });
    if (from === placeOf(scroller)) return false;
    const end = performance.now() + patience;
    for (let last, now = before; (now === before || now !== last) && performance.now() < end;) {
      await frame();
      // A grid with a scroll bar of its own may undo a scroll that comes soon after another.
      if (from === placeOf(scroller)) scroller.scrollTo({ ...to, behavior: "instant" });
      [last, now] = [now, read()];
    }
    return true;
  }

  // A grid's row may be several elements, where columns are pinned, and its cells may be drawn only when in sight.
  function grid(root) {
    const own = (selector) =>
      [...root.querySelectorAll(selector)].filter((each) => parentOf(each).closest(GRID) === root && isShown(each));
    const isHeader = (row) => row.querySelector(HEADER) !== null;
    const body = () => own(ROW).filter((row) => !isHeader(row));
    const across = body()
      .map((row) => around(row, scrollsAcross))
      .find((each) => each && (root.contains(each) || each === parentOf(root)));
    const headers = new Map(),
      read = () => root.textContent;
    const topOf = (element) => Math.round(box(element).top);
    const readInto = (rows, element, place) => {
      const index = number(element, "aria-rowindex"),
        key = index || place;
      if (!rows.has(key)) rows.set(key, { index, element, cells: new Map() });
      const cells = [...element.querySelectorAll(CELL)].filter(
        (cell) => cell.closest(ROW) === element && isShown(cell),
      );
      for (const cell of cells.filter((each) => !each.querySelector(CELL))) {
        const column = number(cell, "aria-colindex") || Math.round(box(cell).left + (across?.scrollLeft ?? 0));
        const known = list.indexed.get(index)?.cells.get(column),
          text = textOf(cell);
        const span = number(cell, "aria-colspan") || number(cell, "colspan") || 1;
        rows
          .get(key)
          .cells.set(
            column,
            known?.text === text
              ? known
              : { text, span, isNumbered: cell.hasAttribute("aria-colindex"), html: innerHtml(cell) },
          );
      }
    };
    const innerHtml = (cell) =>
      htmlOf(cell)
        .replace(/^(\s*<)[\w-]+/, "$1div")
        .replace(/<\/[\w-]+>\s*$/, "</div>")
        .replace(/ role="\w+"/, "");
    const inOrder = (row) => [...row.cells].sort(([first], [second]) => first - second);
    const list = {
      scroller:
        body()
          .map((row) => around(row, scrollsDown))
          .find(Boolean) ?? page,
      read,
      target: () => root,
      isComplete: () => number(root, "aria-rowcount") > 0 && count() >= number(root, "aria-rowcount"),
      async draw() {
        const rows = new Map();
        const look = () => {
          // A header may scroll away or stick, so its rows are told apart by their order.
          const tops = [...new Set(own(ROW).filter(isHeader).map(topOf))].sort((a, b) => a - b);
          own(ROW).forEach((row) =>
            isHeader(row) ? readInto(headers, row, tops.indexOf(topOf(row))) : readInto(rows, row, topOf(row)),
          );
        };
        look();
        const drawn = Math.max(0, ...[...rows.values()].map((row) => row.cells.size));
        if (across && drawn < number(root, "aria-colcount")) {
          // Each sweep starts from the side where the last one ended.
          const way = across.scrollLeft > 0 ? -1 : 1;
          while (await scroll(across, { left: across.scrollLeft + way * across.clientWidth * 0.9 }, read, 100)) look();
        }
        return [...rows.values()].map((row) => ({
          ...row,
          text: inOrder(row)
            .map(([, cell]) => cell.text)
            .join(" ")
            .trim(),
        }));
      },
      html() {
        const head = [...headers].sort(([first], [second]) => first - second).map(([, row]) => row),
          rows = rowsOf(list);
        const columns = [
          ...new Set(
            [...head, ...rows].flatMap((row) => [...row.cells].filter(([, cell]) => cell.isNumbered).map(([at]) => at)),
          ),
        ].sort((a, b) => a - b);
        const written = (row, tag) => {
          let free = 0;
          const cells = inOrder(row).map(([column, { html, span, isNumbered }]) => {
            const at = isNumbered ? columns.indexOf(column) : free,
              gap = `<${tag}></${tag}>`.repeat(Math.max(at - free, 0));
            free = at + span;
            return `${gap}<${tag} colspan="${span}">${html}</${tag}>`;
          });
          return `<tr>${cells.join("")}</tr>`;
        };
        const total = number(root, "aria-rowcount") - (count() - rows.length) + head.length;
        const caption = (root.getAttribute("aria-label") ?? "").replace(/[&<]/g, (each) => `&#${each.charCodeAt()};`);
        return (
          `<table aria-rowcount="${total}">${caption && `<caption>${caption}</caption>`}<thead>${head.map((row) => written(row, "th")).join("")}</thead>` +
          `<tbody>${rows.map((row) => written(row, "td")).join("")}</tbody></table>`
        );
      },
    };
    // As `aria-rowcount` counts them: with the header, whose rows of filters show no text.
    const count = () => {
      const first = rowsOf(list)[0]?.index ?? 0;
      return rowsOf(list).length + (first > 0 && first < 6 ? Math.max(first - 1, headers.size) : headers.size);
    };
    return body().length ? list : null;
  }

  // The element in the scroller whose children go when it is scrolled to its other end.
  async function virtualList(scroller) {
    const pathTo = (each) =>
      each === scroller ? [] : [...pathTo(each.parentElement), [...each.parentElement.children].indexOf(each)];
    const holders = [scroller, ...scroller.querySelectorAll("*")].filter(
      (each) => each.childElementCount >= MIN_LOST_ROWS && !each.closest(`${GRID}, head, svg, select`),
    );
    const seen = holders.map((each) => ({
      path: pathTo(each),
      texts: [...each.children].slice(0, 100).map(textOf).filter(Boolean),
    }));
    const isAtTop = scroller.scrollTop < scroller.scrollHeight / 2 - scroller.clientHeight / 2;
    await scroll(scroller, { top: isAtTop ? scroller.scrollHeight : 0 }, () => scroller.textContent, 120);
    const shown = textOf(scroller);
    const lost = seen
      .map(({ path, texts }) => ({ path, texts: texts.filter((text) => !shown.includes(text)) }))
      .filter(({ texts }) => texts.length >= MIN_LOST_ROWS);
    const [most] = lost.sort((first, second) => second.texts.join("").length - first.texts.join("").length);
    // By its path, since the page may draw the element itself anew.
    const target = () => most.path.reduce((element, at) => element?.children[at], scroller);
    const opening = (element) => element.cloneNode().outerHTML.replace(/<\/[\w-]+>$/, "");
    const list = {
      scroller,
      target,
      read: () => target()?.textContent,
      isComplete: () => true,
      draw: () =>
        [...(target()?.children ?? [])]
          .filter(isShown)
          .map((element) => ({ element, text: textOf(element), html: htmlOf(element) })),
      html: () =>
        `${opening(target())}${rowsOf(list)
          .map((row) => row.html)
          .join("")}</${target().localName}>`,
    };
    return most && target() && !target().querySelector(GRID) ? list : null;
  }

  const rowsOf = (list) => [...[...list.indexed.values()].sort((a, b) => a.index - b.index), ...list.rows];

  async function findLists() {
    const elements = all(document);
    const lists = elements
      .filter((each) => each.matches(GRID) && isShown(each))
      .map(grid)
      .filter(Boolean);
    const boxes = elements.filter(
      (each) => each !== page && each.clientHeight > 100 && scrollsDown(each) && !each.closest(GRID) && textOf(each),
    );
    boxes.sort((first, second) => second.clientWidth * second.clientHeight - first.clientWidth * first.clientHeight);
    for (const scroller of [...boxes.slice(0, MAX_BOXES), page]) {
      if (
        scroller.scrollHeight > 1.5 * scroller.clientHeight &&
        !lists.some((list) => list.scroller === scroller && scroller !== page)
      ) {
        lists.push(await virtualList(scroller));
      }
    }
    return lists
      .filter(Boolean)
      .map((list) => Object.assign(list, { rows: [], indexed: new Map(), idleWaits: 0, margin: 0 }));
  }

  // The rows after the last one kept, or null if that one is not among them. Without numbers it is the row with the
  // same text that lies nearest to where it lay, or else the row that lies just there.
  function following(list, rows) {
    const { last } = list,
      distance = (row) => Math.abs(row.depth - last.depth);
    if (!last || !rows.length) return rows;
    if (last.index)
      return rows.some((row) => row.index && row.index <= last.index + 1)
        ? rows.filter((row) => !list.indexed.has(row.index))
        : null;
    const [anchor] = rows.filter((row) => row.text === last.text).sort((a, b) => distance(a) - distance(b));
    const at = anchor ? rows.indexOf(anchor) : rows.findLastIndex((row) => distance(row) < 2);
    return at < 0 ? null : rows.slice(at + 1);
  }

  function keep(list, rows) {
    for (const row of rows) {
      if (row.index) list.indexed.set(row.index, row);
      else list.rows.push(row);
      state.chars += (row.html ?? [...row.cells.values()].map((cell) => cell.html).join("")).length;
    }
    list.last = rows.at(-1) ?? list.last;
  }

  // One screen. Gives "loading" if the page should settle first.
  async function step(list) {
    const { scroller } = list,
      hasWaited = list.isWaiting;
    if (list.end === undefined) {
      list.end = isEndless && list.isComplete() ? scroller.scrollHeight : Infinity;
      await scroll(scroller, { top: 0 }, list.read);
    }
    const drawn = (await list.draw()).map((row) => ({
      ...row,
      depth: depthIn(scroller, row.element),
      height: box(row.element).height,
    }));
    drawn.sort((a, b) => Math.round(a.depth) - Math.round(b.depth) || box(a.element).left - box(b.element).left);
    // Among numbered rows, one without a number is a part of the frame.
    const rows = drawn.filter((row) => !PLACEHOLDER.test(row.text) && (row.index || !drawn.some((each) => each.index)));
    const usualHeight = Math.max(0, ...rows.map((row) => row.height)) || Infinity;
    // A tall empty element is a spacer.
    const hasBlanks = drawn.some((row) => PLACEHOLDER.test(row.text) && row.height <= usualHeight && row.height > 5);
    list.isWaiting = hasBlanks && !hasWaited && list.idleWaits < MAX_IDLE_WAITS;
    if (list.isWaiting) return "loading";
    if (hasWaited) list.idleWaits = hasBlanks ? list.idleWaits + 1 : 0;
    let added = following(list, rows);
    if (!added && scroller.scrollTop - list.from > usualHeight) {
      // The step was too long for this list. Go back a little, and take shorter ones.
      list.margin += usualHeight;
      await scroll(scroller, { top: scroller.scrollTop - usualHeight }, list.read);
      return null;
    }
    state.hasGap ||= !added;
    keep(list, (added ??= rows));
    list.from = scroller.scrollTop;
    const lowest = (rows.at(-1)?.depth ?? 0) - list.margin;
    const top = lowest > scroller.scrollTop + 1 ? lowest : scroller.scrollTop + scroller.clientHeight / 2;
    const isPast = scroller.scrollTop >= list.end || (scroller === page && box(list.target()).bottom < 0);
    if (!isPast && (await scroll(scroller, { top }, list.read))) return null;
    // A grid may ask for more rows when its end comes into sight.
    list.isWaiting = !list.isComplete() && (added.length > 0 || !hasWaited);
    list.isDone = !list.isWaiting;
    return list.isWaiting ? "loading" : null;
  }

  const state = (globalThis.collection ??= { positions: new Map(), chars: 0 });
  if (finish) {
    delete globalThis.collection;
    const read = (state.lists ?? []).filter((list) => list.target() && rowsOf(list).length);
    const htmls = read.map((list) => list.html());
    for (const [scroller, position] of state.positions) scroller.scrollTo({ ...position, behavior: "instant" });
    await frame();
    globalThis.standIns = read.map((list, at) => [list.target, htmls[at]]);
    return "done";
  }
  state.lists ??= await findLists();
  const end = performance.now() + SLICE_MS;
  for (const list of state.lists) {
    while (!list.isDone && list.target()) {
      if (state.chars > maxChars) return "gap";
      if (performance.now() > end) return "busy";
      if (await step(list)) return "loading";
    }
  }
  return state.hasGap ? "gap" : "done";
}
