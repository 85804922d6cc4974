// Runs before the page's own scripts, and tells whether the page is still answering an action: see `Pulse`.
(() => {
  // A longer timer takes a message away, more often than it brings one.
  const SOON_MS = 1200;
  const WAITING = "[aria-busy=true], [role=progressbar]:not([aria-valuenow]), progress:not([value])," +
    ".spinner, .loader, .loading, .is-loading, .skeleton";
  const SAYS_WAIT = /^\W*(loading|saving|searching|sending|signing in|please wait|加载中|正在加载)[^.…]{0,30}(…|\.\.\.)?$/i;
  const due = new Map(), seen = new Set(), now = performance.now.bind(performance);
  let changed = now(), notices = [];

  const wrap = (name, apply) => (window[name] = new Proxy(window[name], { apply }));
  wrap("setTimeout", (set, self, [callback, delay, ...rest]) => {
    const id = set.call(window, callback, delay, ...rest);
    // One that is set again and again is a clock, unless the user's input sets it.
    const kind = `${delay} ${String(callback).slice(0, 200)}`;
    if (delay > 0 && delay <= SOON_MS && (window.event instanceof UIEvent || !seen.has(kind))) {
      due.set(id, now());
      set.call(window, () => due.delete(id), delay);
    }
    if (seen.size < 1000) seen.add(kind);
    return id;
  });
  wrap("clearTimeout", (clear, self, [id]) => (due.delete(id), clear.call(window, id)));

  const saysWait = (node) => node.textContent.length < 60 && SAYS_WAIT.test(node.textContent.trim());
  const observer = new MutationObserver((records) => {
    changed = now();
    const added = records.slice(0, 200).flatMap((record) => (record.type === "characterData" ? [record.target] : [...record.addedNodes]));
    notices = [...notices.slice(-20), ...added.filter((node) => node.nodeType === Node.TEXT_NODE || node.childElementCount < 3).filter(saysWait).map((node) => [node, changed])];
  });
  const everything = { subtree: true, childList: true, characterData: true, attributes: true };
  observer.observe(document, everything);
  Element.prototype.attachShadow = new Proxy(Element.prototype.attachShadow, {
    apply(attach, self, given) {
      const root = attach.apply(self, given);
      observer.observe(root, everything);
      return root;
    },
  });

  const isShown = (element) => element?.checkVisibility?.({ opacityProperty: true, visibilityProperty: true });
  const spinning = new WeakMap();
  window[Symbol.for("portside.pulse")] = (ageMs) => {
    const began = now() - ageMs, isBrief = (animation) => animation.effect?.getComputedTiming().endTime <= SOON_MS;
    const spinners = [...document.querySelectorAll(WAITING)].filter(isShown);
    spinners.forEach((each) => spinning.has(each) || spinning.set(each, now()));
    const stillSays = ([node, at]) => at >= began && saysWait(node) && isShown(node.nodeType === Node.TEXT_NODE ? node.parentElement : node);
    return [
      (now() - changed) / 1000,
      [...due.values()].some((set) => set >= began) || document.getAnimations().some((each) => each.playState === "running" && isBrief(each)),
      document.readyState === "loading" || spinners.some((each) => spinning.get(each) >= began) || notices.some(stillSays),
    ].join();
  };
})();
