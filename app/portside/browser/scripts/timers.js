// Runs before the page's own scripts, and keeps track of their timers and of whether they watch for scrolling.
// look.js, which lives in another world, asks with an event, and a cancelled event means yes.
(() => {
  const SOON_MS = 5000;
  const due = new Set();
  const others = new Set();
  const seen = new Set();
  const wrap = (name, apply) => (window[name] = new Proxy(window[name], { apply }));

  wrap("setTimeout", (set, self, [callback, delay, ...rest]) => {
    if (typeof callback !== "function") return set.call(window, callback, delay, ...rest);
    const id = set.call(window, function (...given) {
      due.delete(id);
      others.delete(id);
      return callback.apply(this, given);
    }, delay, ...rest);
    // A timer that is set again and again is a clock or a heartbeat.
    const kind = `${delay} ${Function.prototype.toString.call(callback).slice(0, 200)}`;
    if (!(delay > SOON_MS * 2)) (seen.has(kind) || delay > SOON_MS ? others : due).add(id);
    if (seen.size < 1000) seen.add(kind);
    return id;
  });
  wrap("setInterval", (set, self, given) => {
    const id = set.apply(window, given);
    others.add(id);
    return id;
  });
  let lastFrame = -Infinity;
  wrap("requestAnimationFrame", (ask, self, given) => {
    lastFrame = performance.now();
    return ask.apply(window, given);
  });
  for (const name of ["clearTimeout", "clearInterval"]) {
    wrap(name, (clear, self, [id]) => {
      due.delete(id);
      others.delete(id);
      return clear.call(window, id);
    });
  }
  let watchesScroll = false;
  const watch = (owner, name, isAboutScroll) => (owner[name] = new Proxy(owner[name], {
    apply(call, self, given) {
      watchesScroll ||= isAboutScroll(given[0]);
      return Reflect.apply(call, self, given);
    },
  }));
  watch(IntersectionObserver.prototype, "observe", () => true);
  watch(EventTarget.prototype, "addEventListener", (type) => type === "scroll" || type === "scrollend");
  addEventListener("portside-watches-scroll", (event) => {
    if (watchesScroll || window.onscroll || document.onscroll) event.preventDefault();
  });
  addEventListener("portside-timer-due", (event) => due.size && event.preventDefault());
  addEventListener("portside-has-timers", (event) => {
    if (due.size || others.size || performance.now() - lastFrame < 500) event.preventDefault();
  });
})();
