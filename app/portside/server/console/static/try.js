// The "Try" view: a tool's form, and the result of its last call.
import { ask } from "./api.js";
import { asText, control, shapeOf } from "./controls.js";
import { button, fill, h, notice } from "./dom.js";
import { t, words } from "./language.js";
import { resultView } from "./result.js";

const TRAILING = ["cacheId", "timeoutMs"];
const EXAMPLES = { url: "https://example.com" };

const benches = new Map();
const output = h("div.output");
let about;
let chosen = "fetch";

// One tool's typed arguments, its results so far (the last is on show), and the outline of their document.
function benchOf(tool) {
  if (!benches.has(tool))
    benches.set(tool, { args: {}, results: [], outline: null, request: null, error: null, unfolded: false });
  return benches.get(tool);
}

export function tryView(service) {
  about = service;
  const view = h("div.try");
  const draw = () => {
    const choose = (name) => () => {
      chosen = name;
      draw();
    };
    const tools = about.tools.map(({ name }) =>
      button("pill", name, choose(name), { id: `tool-${name}`, "aria-pressed": name === chosen }),
    );
    fill(view, h("div.pills", { role: "group", "aria-label": t("tools") }, tools), form(chosen), output);
    drawOutput();
  };
  draw();
  return view;
}

function form(tool) {
  const bench = benchOf(tool);
  const declared = about.tools.find(({ name }) => name === tool);
  const { properties } = declared.schema;
  // What stands beside the Run button. The other arguments are folded away.
  const leading = declared.leading ? [declared.leading] : [];
  const others = Object.keys(properties).filter((name) => !leading.includes(name));
  others.sort((one, other) => TRAILING.indexOf(one) - TRAILING.indexOf(other));
  const count = h("span.badge.accent");
  const recount = () => fill(count, others.filter((name) => name in bench.args).length || null);

  const field = (name) => {
    const shape = shapeOf(properties[name]);
    const onchange = (value) => {
      if (value === undefined || value === shape.default) delete bench.args[name];
      else bench.args[name] = value;
      recount();
    };
    const fallback = shape.type === "object" ? '{"name": "value"}' : asText(shape.default);
    const placeholder = shape.enum ? t("byDefault") : (EXAMPLES[name] ?? fallback);
    const value = bench.args[name] ?? (shape.type === "boolean" ? shape.default : undefined);
    const help = leading.includes(name) ? null : shape.description && (words().arguments[name] ?? shape.description);
    const attributes = { id: `arg-${name}`, placeholder, "aria-describedby": help ? `help-${name}` : null };
    return h(
      "div.field",
      {},
      h("label", { for: attributes.id }, name),
      control(properties[name], value, onchange, attributes),
      help && h("small", { id: `help-${name}` }, help),
    );
  };
  const onsubmit = (event) => {
    event.preventDefault();
    Object.assign(bench, { results: [], outline: null });
    run(bench, { tool, args: { ...bench.args } });
  };
  const ontoggle = (event) => (bench.unfolded = event.target.open);
  const options = h("div.options", {}, others.map(field));
  recount();
  return h(
    "form.card.call",
    { onsubmit },
    h("p.muted", {}, words().tools[tool] ?? `${declared.summary}.`),
    h("div.lead", {}, leading.map(field), h("button.primary", { id: "run" }, t("run"))),
    others.length > 0 &&
      h("details", { open: bench.unfolded, ontoggle }, h("summary", {}, t("options"), count), options),
  );
}

async function run(bench, call) {
  bench.request?.abort();
  const mine = (bench.request = new AbortController());
  bench.error = null;
  drawOutput();
  try {
    const result = { call, ...(await ask("call", call, mine.signal)) };
    bench.outline ??= await outlineOf(result, mine.signal);
    bench.results.push(result);
  } catch (error) {
    if (bench.request === mine) bench.error = error.message;
  }
  if (bench.request === mine) bench.request = null;
  drawOutput();
}

// The headings of the whole document, when the result is only a part of it.
async function outlineOf(
  {
    envelope: {
      results: [entry],
    },
  },
  signal,
) {
  if (entry.kind !== "fetch" || !entry.cacheId) return null;
  const call = { tool: "fetch", args: { cacheId: entry.cacheId, outline: true } };
  return entry.outline ?? (await ask("call", call, signal)).envelope.results[0].outline;
}

function drawOutput() {
  const bench = benchOf(chosen);
  const result = bench.results.at(-1);
  const back = () => {
    bench.results.pop();
    bench.error = null;
    drawOutput();
  };
  const actions = { run: (call) => run(bench, call), back: bench.results.length > 1 && back };
  const cancel = button("plain", t("cancel"), () => bench.request?.abort());
  output.setAttribute("aria-busy", bench.request !== null);
  fill(
    output,
    bench.error && notice("bad", bench.error),
    bench.request &&
      !result &&
      h("div.card.empty", { role: "status" }, h("span.spinner"), h("p", {}, t("running")), cancel),
    result && resultView(result, bench.outline, about.needsToken, actions),
    !(result || bench.request || bench.error) &&
      h("div.card.empty", {}, h("h2", {}, t("nothingYet")), h("p", {}, t("howToTry"))),
  );
}
