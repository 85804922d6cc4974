// Whether a list has a button that shows more of it: "Load more" below it, or "Next" in its pager. It clicks if asked.
// A link with an address is no such button, since that address is followed as the next page.
(click) => {
  const MAX_LABEL_CHARS = 40,
    REACH = 4,
    MIN_ITEMS = 3;
  const MORE = new RegExp(
    "^\\W*(?:(?:load|show|view|see|display|get) (?:the )?(?:\\d+ )?(?:more|next|older)\\b(?! (?:filter|option|detail|info))|more(?: (?:results|items|products|posts|stories))?\\W*$" +
      "|(?:mehr|weitere)(?: \\S+)? (?:laden|anzeigen)|(?:voir|charger|afficher) plus|(?:ver|cargar|carregar|mostrar) (?:más|mais)|(?:carica|mostra) altr" +
      "|meer (?:laden|tonen)|(?:показать|загрузить) (?:ещ[её]|больше)|(?:加载|載入|查看)更多|もっと見る|더 ?보기)",
    "i",
  );
  const NEXT = /^(?:(?:go to (?:the )?)?next(?: page)?|weiter|suivant|siguiente|下一[页頁]|次へ)?\s*[>›»→❯]?$/i;
  const PAGER = /pag(?:er|ina|ing)/i;
  const ELSEWHERE =
    ":is(header, footer):not(main *, section *), aside, dialog, [role=dialog], [aria-expanded], [aria-haspopup], [class*=facet i], [class*=carousel i]";
  const DISABLED = ":disabled, [aria-disabled=true], .disabled, [class*=-disabled]";

  const labelsOf = (each) =>
    [each.textContent, each.value, each.ariaLabel, each.title]
      .filter((text) => typeof text === "string")
      .map((text) => text.replace(/\s+/g, " ").trim())
      .filter((text) => text && text.length <= MAX_LABEL_CHARS);
  const upFrom = (element, count) => (element && count ? [element, ...upFrom(element.parentElement, count - 1)] : []);
  const holdsList = (root) =>
    [root, ...root.querySelectorAll("*")].some(({ children }) => {
      const kinds = [...children].map((child) => `${child.localName} ${child.classList[0]}`);
      return (
        kinds.filter((kind) => kind === kinds[kinds.length >> 1]).length >= MIN_ITEMS &&
        children[kinds.length >> 1].localName !== "p"
      );
    });
  const followsList = (button) =>
    upFrom(button, REACH).some(({ parentElement }) => parentElement && holdsList(parentElement));

  const buttons = [
    ...document.querySelectorAll(
      "button, [role=button], input[type=button], a, [onclick], [class*=load-more i], [class*=loadmore i]",
    ),
  ].filter((each) => {
    const sendsForm = each.form && each.type === "submit" && each.form.getAttribute("method")?.toLowerCase() === "post";
    const isLink =
      /^(?!#|javascript:)./i.test(each.closest("a[href]")?.getAttribute("href") ?? "") ||
      each.querySelector("a, button");
    return (
      !sendsForm &&
      !isLink &&
      each.checkVisibility({ visibilityProperty: true }) &&
      !upFrom(each, 2).some((near) => near.matches(DISABLED))
    );
  });
  const more = buttons.filter(
    (each) =>
      labelsOf(each).some((label) => MORE.test(label)) && !each.closest(`${ELSEWHERE}, nav:not([class*=pag i])`),
  );
  const inPager = (each) =>
    upFrom(each, REACH).some((near) => PAGER.test(`${near.getAttribute("class")} ${near.id} ${near.ariaLabel}`));
  // Where each item has one, it only unfolds that item's text.
  const button =
    (more.length < MIN_ITEMS && more.findLast(followsList)) ||
    buttons.find(
      (each) =>
        labelsOf(each).some((label) => NEXT.test(label)) &&
        inPager(each) &&
        !each.closest("[class*=carousel i], [class*=swiper i]"),
    );
  if (button && click) button.click();
  return Boolean(button);
}
