// How much the page shows: see `Content` in wait.py.
(selector) => {
  const FEW_LETTERS = 400;
  // Enough to know that a page is full. Past this, its size is judged without asking what is visible.
  const MAX_NODES = 5000;
  const BOILERPLATE = "nav, header, footer, aside, [role=navigation], [role=banner], [role=contentinfo]";
  const SPINNER = "[aria-busy=true], [role=progressbar]:not([aria-valuenow]), progress:not([value])," +
    "[class*=spinner i], [class*=skeleton i], [class~=loading i], [class~=loader i], #loading, #loader, #spinner";
  const MAIN = "main, article, [role=main], #root, #app, #__next, #__nuxt, #content, #main, app-root";
  const WAITING = new RegExp(
    "^[^\\p{L}]*(loading|please wait|just a moment|one moment|checking your browser|verifying|redirecting|fetching" +
    "|chargement|cargando|carregando|wird geladen|загрузка|正在加载|加载中|載入中|読み込み中|로딩)", "iu");
  const CLOCK = /\d:\d\d|^\d{10,13}$/;
  // A form's fields hide its methods of the same name.
  const is = (element, kind) => Element.prototype.matches.call(element, kind);

  let letters = 0, own = 0, nodes = 0, spinner = false, hasEmptyMain = false;
  const walk = (node, inBoilerplate) => {
    for (let child = node.firstChild; child && nodes++ < MAX_NODES; child = child.nextSibling) {
      if (child.nodeType === Node.TEXT_NODE) {
        const text = child.data.trim();
        if (text.length < 80 && WAITING.test(text)) {
          spinner = true;
        } else if (text.length > 40 || !CLOCK.test(text)) {
          // A number counts as one letter, so that a counter does not look like growth.
          const count = text.replace(/\d[\d.,]*/g, "0").replace(/\s/g, "").length;
          letters += count;
          own += inBoilerplate ? 0 : count;
        }
      } else if (child.nodeType === Node.ELEMENT_NODE && isShown(child)) {
        const before = letters, boilerplate = inBoilerplate || is(child, BOILERPLATE);
        spinner ||= is(child, SPINNER);
        for (const part of [child.shadowRoot, child.contentDocument?.body, child]) if (part) walk(part, boilerplate);
        hasEmptyMain ||= letters === before && nodes < MAX_NODES && is(child, MAIN);
      }
    }
  };
  const isShown = (element) =>
    element.checkVisibility({ visibilityProperty: true }) || getComputedStyle(element).display === "contents";
  const holds = (root) =>
    Boolean(root.querySelector(selector)) ||
    [...root.querySelectorAll("*")].some((element) => element.shadowRoot && holds(element.shadowRoot));

  if (document.body) walk(document.body, false);
  if (nodes >= MAX_NODES) letters = own = Math.max(letters, document.body.textContent.replace(/[\s\d]/g, "").length);
  const few = own < FEW_LETTERS, awaited = spinner || hasEmptyMain;
  const refresh = parseFloat(document.querySelector("meta[http-equiv=refresh i]")?.content);
  return {
    kind: !own || (few && spinner) || (own < 100 && hasEmptyMain) ? "blank" : few || awaited ? "thin" : "full",
    letters,
    has_selector: Boolean(selector) && holds(document),
    refreshes_soon: refresh <= 5,
  };
}
