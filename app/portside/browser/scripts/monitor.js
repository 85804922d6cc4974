// Runs before the page's own scripts, and tracks what the page is still doing: see `LoadState` in wait.py.
(isInteractive) => {
  const LOAD_TIMER_MS = 5000;
  // After an action, a longer timer more often takes a message away than brings one.
  const ACTION_TIMER_MS = 1200;
  const MAX_BLOBS = 20;
  const SPINNER = "[aria-busy=true], [role=progressbar]:not([aria-valuenow]), progress:not([value])," +
    ".spinner, .loader, .loading, .is-loading, .skeleton";
  const SAYS_WAIT = /^\W*(loading|saving|searching|sending|signing in|please wait|加载中|正在加载)[^.…]{0,30}(…|\.\.\.)?$/i;
  const now = performance.now.bind(performance);
  const wrap = (owner, name, apply) => (owner[name] = new Proxy(owner[name], { apply }));
  const before = (owner, name, listener) =>
    wrap(owner, name, (call, self, given) => (listener(...given), Reflect.apply(call, self, given)));

  // By id. A timer that is set again and again is a clock or a heartbeat, unless the user's input sets it.
  const timers = new Map(), seen = new Set();
  let inputAt = -Infinity;
  wrap(window, "setTimeout", (set, self, [callback, delay, ...rest]) => {
    if (typeof callback !== "function") return set.call(window, callback, delay, ...rest);
    const id = set.call(window, function (...given) {
      timers.delete(id);
      return callback.apply(this, given);
    }, delay, ...rest);
    const kind = `${delay} ${Function.prototype.toString.call(callback).slice(0, 200)}`;
    const repeats = seen.has(kind) && now() - inputAt > 50;
    if (!(delay > LOAD_TIMER_MS * 2)) timers.set(id, { setAt: now(), delay: delay || 0, repeats });
    if (seen.size < 1000) seen.add(kind);
    return id;
  });
  wrap(window, "setInterval", (set, self, given) => {
    const id = set.apply(window, given);
    timers.set(id, { repeats: true });
    return id;
  });
  for (const name of ["clearTimeout", "clearInterval"]) before(window, name, (id) => timers.delete(id));

  let lastFrame = -Infinity, watchesScroll = false;
  before(window, "requestAnimationFrame", () => (lastFrame = now()));
  before(IntersectionObserver.prototype, "observe", () => (watchesScroll = true));
  before(EventTarget.prototype, "addEventListener", (type) => (watchesScroll ||= type === "scroll" || type === "scrollend"));

  // A render does without the observer, which slows parsing.
  let mutatedAt = -60_000, waitTexts = [];
  const saysWait = (node) => node.textContent.length < 60 && SAYS_WAIT.test(node.textContent.trim());
  if (isInteractive) {
    const observer = new MutationObserver((records) => {
      mutatedAt = now();
      const added = records.slice(0, 200).flatMap((record) => (record.type === "characterData" ? [record.target] : [...record.addedNodes]));
      const small = added.filter((node) => node.nodeType === Node.TEXT_NODE || node.childElementCount < 3);
      waitTexts = [...waitTexts.slice(-20), ...small.filter(saysWait).map((node) => [node, mutatedAt])];
    });
    const observe = (root) => (observer.observe(root, { subtree: true, childList: true, characterData: true, attributes: true }), root);
    observe(document);
    // A person sees into a closed shadow root too.
    wrap(Element.prototype, "attachShadow", (attach, self, [options]) => observe(attach.call(self, { ...options, mode: "open" })));

    // Listeners show what is a control. A blob is kept since a page revokes its URL as soon as the download begins.
    const page = (window[Symbol.for("portside.page")] = { listeners: new WeakMap(), blobs: new Map() });
    wrap(EventTarget.prototype, "addEventListener", (add, self, given) => {
      if (self instanceof Element) page.listeners.set(self, (page.listeners.get(self) ?? new Set()).add(given[0]));
      return Reflect.apply(add, self, given);
    });
    wrap(URL, "createObjectURL", (create, self, [blob]) => {
      const url = create.call(URL, blob);
      if (page.blobs.set(url, blob).size > MAX_BLOBS) page.blobs.delete(page.blobs.keys().next().value);
      return url;
    });
    for (const type of ["keydown", "input", "pointerdown", "click"]) addEventListener(type, () => (inputAt = now()), true);
  }

  const isShown = (node) => (node.checkVisibility ? node : node.parentElement)?.checkVisibility({ opacityProperty: true, visibilityProperty: true });
  const spinningSince = new WeakMap();
  function hasSpinner(since) {
    const spinners = [...document.querySelectorAll(SPINNER)].filter(isShown);
    for (const each of spinners) if (!spinningSince.has(each)) spinningSince.set(each, now());
    return spinners.some((each) => spinningSince.get(each) >= since) ||
      waitTexts.some(([node, at]) => at >= since && saysWait(node) && isShown(node));
  }
  const isBrief = (animation) => animation.playState === "running" && animation.effect?.getComputedTiming().endTime <= ACTION_TIMER_MS;

  // `ageMs` is the time since an action began, or null while the page loads.
  window[Symbol.for("portside.monitor")] = (ageMs) => {
    const isAction = ageMs !== null, since = isAction ? now() - ageMs : -Infinity;
    let isDue = isAction && document.getAnimations().some(isBrief);
    for (const { setAt, delay, repeats } of timers.values()) {
      isDue ||= !repeats && setAt >= since && delay <= (isAction ? ACTION_TIMER_MS : LOAD_TIMER_MS);
    }
    const hasTimers = timers.size > 0 || now() - lastFrame < 500;
    const scrolls = Boolean(watchesScroll || window.onscroll || document.onscroll || document.querySelector("[onscroll]"));
    const isParsing = document.readyState === "loading";
    return `${+isParsing},${+isDue},${+hasTimers},${+(isAction && hasSpinner(since))},${+scrolls},${(now() - mutatedAt) / 1000}`;
  };
}
