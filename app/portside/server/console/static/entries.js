// How each kind of entry is shown to a person.
import { differenceView } from "./difference.js";
import { badge, button, h, link, table, verbatim } from "./dom.js";
import { number, t } from "./language.js";
import { manualsView } from "./library.js";
import { markdownView } from "./markdown.js";
import { linkSettings } from "./messages.js";
import { picturesView } from "./pictures.js";
import { sessionView } from "./session.js";

const pairs = (rows) => table([t("name"), t("value")], rows);
const cell = (value) => (typeof value === "string" ? value : JSON.stringify(value));

const VIEWS = {
  fetch(entry, { markdown, passages, text }, { run, open }) {
    const { scope, cacheId, offset, ...asked } = text.call.args;
    const showAll = () => open(text.call.tool, { ...asked, url: asked.url ?? entry.finalUrl, scope: "page" });
    if (asked.compare) return differenceView(entry.content);
    return [
      picturesView(entry.images),
      passages?.map((events, at) => passage(entry.passages[at], events, entry.cacheId, run)),
      markdown ? markdownView(markdown) : !passages && verbatim(entry.content),
      entry.omittedChars > 0 &&
        h("p.muted.sources", {}, t("omitted", entry.omittedChars), " ", button("linked", t("showAll"), showAll)),
    ];
  },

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

  search: ({ items }, { markdown }, { open }) => [
    h(
      "ol.hits",
      {},
      items.map((item) => hit(item, open)),
    ),
    markdown && markdownView(markdown),
  ],

  crawl({ sources, pages, stopped, cacheId }, result, actions) {
    // Its pages are read as the crawl read them.
    const { session } = result.text.call.args;
    const { run } = actions;
    const open = (tool, args) => actions.open(tool, { ...args, ...(session && { session }) });
    const quoted = sources.map((source, at) =>
      hit(
        source,
        open,
        source.passages.map((each, place) => passage(each, result.sources[at][place], cacheId, run)),
      ),
    );
    const others = pages.filter(({ url }) => !sources.some((source) => source.url === url));
    return [
      h("p.muted", {}, t("crawled", pages.length), stopped && ` ${t(stopped)}`),
      h(
        "ol.hits",
        {},
        quoted,
        others.map((page) => hit(page, open, page.error && h("p.problem", {}, linkSettings(page.error)))),
      ),
    ];
  },

  library({ sources, manuals, changes, content }, result, { run, open }) {
    const quoted = sources.map((source, at) =>
      hit(
        { ...source, engine: source.name, published: source.fetchedAt.slice(0, 10) },
        () => open("fetch", { cacheId: source.cacheId }),
        source.passages.map((each, place) => passage(each, result.sources[at][place], source.cacheId, run)),
      ),
    );
    return [
      h("ol.hits", {}, quoted),
      manuals.length > 0 && manualsView(manuals, run),
      (changes || !(manuals.length || sources.length)) && verbatim(content),
    ];
  },

  browse: (entry, result, actions) => [
    sessionView(entry, result, actions),
    entry.files?.map(({ name, cacheId }) =>
      h(
        "p.sources",
        {},
        name,
        " ",
        button("linked", t("fetchIt"), () => actions.open("fetch", { cacheId })),
      ),
    ),
  ],

  data(entry, { call, cells, records }, { run }) {
    const source = ({ path, source, bytes }) => {
      const select = () => run({ tool: call.tool, args: { cacheId: entry.cacheId, api: path } });
      return [
        button("linked", path, select, { "aria-current": path === entry.selected ? "true" : null }),
        source,
        number(bytes),
      ];
    };
    const rows = ({ columns, rows, total, notes = [] }, at) => {
      // The fields that are under no array make one row, on every page.
      const skipped = rows.length < total ? Number(call.args.offset ?? 0) : 0;
      const range = rows.length ? t("rows", skipped + 1, skipped + rows.length, total) : t("noRows", total);
      const linked = cells[at].map((row) => row.map(withLink));
      return [table(columns, linked), [...notes, range].map((note) => h("p.muted", {}, note))];
    };
    return [
      entry.tables?.map(rows),
      records && recordsView(records),
      entry.structure && verbatim(entry.structure),
      entry.endpoints.length > 0 &&
        h("div.sources", {}, table([t("source"), t("foundIn"), t("bytes")], entry.endpoints.map(source))),
    ];
  },

  sitemap: ({ entries, resolved, digest }, result, { open }) => [
    h(
      "ol.hits",
      {},
      resolved.map(({ domain, url }) => hit({ title: domain, url }, open)),
      entries.map(({ domain, description, category }) =>
        hit({ title: domain, url: `https://${domain}`, snippet: description, engine: category }, open),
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

const withLink = (text) => (/^https?:\/\/\S+$/.test(text) ? link(text, text) : text);

function recordsView({ rows, total }) {
  const columns = [...new Set(rows.flatMap(([record]) => Object.keys(record)))];
  const cells = rows.map(([record]) => columns.map((name) => withLink(cell(record[name] ?? ""))));
  return [table(columns, cells), h("p.muted", {}, t("rows", 1, rows.length, total))];
}

const asJson = (entry) => verbatim(JSON.stringify(entry, null, 2));

export const entryView = (entry, result, actions) => (VIEWS[entry.kind] ?? asJson)(entry, result, actions);

export const verdict = (ok) => badge(ok ? "good" : "bad", t(ok ? "passed" : "failed"));

export function checksView(checks) {
  const item = ({ name, ok, detail }) =>
    h("li", {}, verdict(ok), h("strong", {}, name), h("p", {}, linkSettings(detail)));
  return h("ul.checks", {}, checks.toSorted((one, other) => one.ok - other.ok).map(item));
}

function hit({ url, title, snippet, published, engine }, open, ...below) {
  const fetchIt = button("plain.fetch", t("fetchIt"), () => open("fetch", { url }), { title: url });
  return h(
    "li",
    {},
    h("header", {}, h("h3", {}, link(url, title ?? url)), fetchIt),
    title && h("p.source", {}, engine && badge("neutral", engine), h("span", {}, url)),
    (snippet || published) && h("p", {}, [published, snippet].filter(Boolean).join(" · ")),
    below,
  );
}

function passage({ headings, page, offset }, events, cacheId, run) {
  const place = [headings.join(" › "), page && t("page", page)].filter(Boolean).join(" · ");
  const readOn = () => run({ tool: "fetch", args: { cacheId, offset } });
  return h(
    "div.passage",
    {},
    h("p.muted.sources", {}, place, " ", cacheId && button("linked", t("readOn"), readOn)),
    markdownView(events),
  );
}

function leaves(tree, prefix = "") {
  return Object.entries(tree).flatMap(([name, value]) =>
    value.constructor === Object ? leaves(value, `${prefix}${name}.`) : [[prefix + name, value]],
  );
}
