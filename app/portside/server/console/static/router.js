// Where the person is. It lives in the tab's history, so that Reload and Back keep it.

const START = { view: "try", tool: "fetch", result: null, page: "search", setting: null };
let redraw;

export const route = () => ({ ...START, ...history.state });

export function navigate(change) {
  const place = { ...route(), setting: null, ...change };
  // An empty form that has got its first result is still the same place.
  const isSame = JSON.stringify(place) === JSON.stringify({ ...route(), result: route().result ?? place.result });
  history[isSame ? "replaceState" : "pushState"](place, "");
  redraw();
}

// Changes what the present place stands for, and draws nothing.
export const replaceRoute = (change) => history.replaceState({ ...route(), ...change }, "");

export function onNavigate(draw) {
  redraw = draw;
  addEventListener("popstate", draw);
}
