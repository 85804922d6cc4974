// How each kind of entry is shown to a person.
import { badge, button, h, link, table } from "./dom.js";
import { number, t } from "./language.js";
import { markdownView } from "./markdown.js";

const verbatim = (text) => h("pre.verbatim", {}, text);
const pairs = (rows) => table([t("name"), t("value")], rows);
const cell = (value) => (typeof value === "string" ? value : JSON.stringify(value));

const VIEWS = {
  fetch: (entry, { markdown }) => (markdown ? markdownView(markdown) : verbatim(entry.content)),

  http: ({ headers, body }) => [
    headers.length > 0 &&
      h(
        "details",
        {},
        h("summary", {}, t("headers", headers.length)),
        pairs(headers.map(({ name, value }) => [name, value])),
      ),
    verbatim(body),
  ],

  search: ({ items }, { markdown }) => [h("ol.hits", {}, items.map(hit)), markdown && markdownView(markdown)],

  data(entry, { call }, run) {
    const source = ({ path, source, bytes }) => {
      const select = () => run({ tool: call.tool, args: { cacheId: entry.cacheId, api: path } });
      return [
        button("linked", path, select, { "aria-current": path === entry.selected ? "true" : null }),
        source,
        number(bytes),
      ];
    };
    const rows = ({ columns, rows, total }) => [
      table(
        columns,
        rows.map((row) => row.map(cell)),
      ),
      h("p.muted", {}, t("rows", rows.length, total)),
    ];
    return [
      entry.tables?.map(rows),
      entry.structure && verbatim(entry.structure),
      entry.endpoints.length > 0 && table([t("source"), t("foundIn"), t("bytes")], entry.endpoints.map(source)),
    ];
  },

  sitemap: ({ entries, resolved, digest }) => [
    h(
      "ol.hits",
      {},
      resolved.map(({ domain, url }) => hit({ title: domain, url })),
      entries.map(({ domain, description, category }) =>
        hit({ title: domain, url: `https://${domain}`, snippet: description, engine: category }),
      ),
    ),
    digest && verbatim(digest),
  ],

  download: ({ path, bytes, contentType }) =>
    pairs([
      [t("savedAs"), path],
      [t("bytes"), number(bytes)],
      ["Content-Type", contentType],
    ]),

  config: ({ config }) => pairs(leaves(config).map(([key, value]) => [h("code", {}, key), cell(value)])),

  doctor: ({ checks }) => checksView(checks),
};

const asJson = (entry) => verbatim(JSON.stringify(entry, null, 2));

export const entryView = (entry, result, run) => (VIEWS[entry.kind] ?? asJson)(entry, result, run);

export function checksView(checks) {
  const item = ({ name, ok, detail }) =>
    h("li", {}, badge(ok ? "good" : "bad", t(ok ? "passed" : "failed")), h("strong", {}, name), h("p", {}, detail));
  return h("ul.checks", {}, checks.map(item));
}

function hit({ url, title, snippet, published, engine }) {
  return h(
    "li",
    {},
    h("h3", {}, link(url, title ?? url)),
    h("p.source", {}, engine && badge("neutral", engine), h("span", {}, url)),
    (snippet || published) && h("p", {}, [published, snippet].filter(Boolean).join(" · ")),
  );
}

function leaves(tree, prefix = "") {
  return Object.entries(tree).flatMap(([name, value]) =>
    value.constructor === Object ? leaves(value, `${prefix}${name}.`) : [[prefix + name, value]],
  );
}
