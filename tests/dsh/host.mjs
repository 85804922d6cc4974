// A host in dsh-network's manner. Usage: node host.mjs LAUNCHER ORIGIN WORKSPACE
// It makes every call that such a host makes, and holds each reply to that host's closed schemas.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { isAbsolute } from "node:path";

const [launcher, origin, workspace] = process.argv.slice(2);

const string = (value) => assert.equal(typeof value, "string");
const bool = (value) => assert.equal(typeof value, "boolean");
const int = (value) => assert.ok(Number.isInteger(value));
const list = (check) => (values) => values.forEach((value) => check(value));
const open = (fields) => (value) => {
  for (const [key, check] of Object.entries(fields)) {
    const name = key.replace("?", "");
    if (name in value) check(value[name]);
    else assert.ok(key.endsWith("?"), `${name} is missing from ${JSON.stringify(value)}`);
  }
};
const closed = (fields) => (value) => {
  open(fields)(value);
  for (const name of Object.keys(value)) assert.ok(name in fields || `${name}?` in fields, `extra key ${name}`);
};

const notes = { uncertainty: list(string), warnings: list(string) };
const response = { statusCode: int, finalUrl: string, contentType: string };
const paging = { "cacheId?": string, "contentLength?": int, "cacheSlice?": open({ offset: int, limit: int, total: int }) };
const staged = { attempts: list(open({ engine: string, stage: string, error: string })) };
const portal = { domain: string, description: string, category: string, priority: int, hasSearchUrl: bool };
const kinds = {
  search: {
    items: list(closed({ url: string, "title?": string, "snippet?": string })),
    attempts: list(closed({ engine: string, "error?": string })),
    ...notes,
  },
  fetch: { content: string, links: list(closed({ text: string, url: string })), "url?": string, ...response, ...notes, ...paging, ...staged },
  http: {
    body: string,
    headers: list(closed({ name: string, value: string })),
    statusText: string,
    "warnings?": list(string),
    "url?": string,
    "method?": string,
    ...response,
    ...paging,
    ...staged,
  },
  sitemap: {
    entries: list(closed({ ...portal, "language?": string, "region?": string, "tags?": list(string) })),
    resolved: list(closed({ domain: string, query: string, url: string })),
    "digest?": string,
    ...notes,
    ...staged,
  },
  download: { path: string, filename: string, dest: string, bytes: int, statusText: string, ...response, ...notes, ...staged },
};

const child = spawn(process.execPath, [launcher, "server"], { stdio: "pipe" });
const [ready] = await once(child.stdout, "data");
const base = `http://127.0.0.1:${/^\{"type":"ready","port":(\d+)\}\n$/.exec(ready)[1]}`;
const env = {
  DSH_NETWORK_SEARCH_ENGINES: "unheard-of,searxng",
  DSH_NETWORK_SEARXNG_URL: `${origin}/searx`,
  DSH_NETWORK_ALLOWLIST: "127.0.0.1",
  DSH_NETWORK_WORKSPACE_DIR: workspace,
};

async function call(kind, status, ...argv) {
  const reply = await fetch(`${base}/invoke`, { method: "POST", body: JSON.stringify({ argv, env }) });
  const envelope = await reply.json();
  const [entry] = envelope.results;
  assert.equal(entry.status, status, JSON.stringify(entry));
  assert.deepEqual([reply.status, envelope.ok, entry.kind], [200, status !== "unavailable", kind]);
  int(envelope.elapsedMs);
  closed({ kind: string, engine: string, status: string, summary: string, ...kinds[kind] })(entry);
  if (status === "unavailable") assert.ok(entry.attempts.some((attempt) => attempt.error));
  return entry;
}

const G = ["--allow-private-network", "--no-redirect-protection", "--no-protocol-lock"];

const found = await call("search", "ok", "search", "-q", "tide tables", "--max-results", "5", "-t", "55000", "--engine", "searxng");
assert.match(found.items[0].snippet, /^2026-03-01/);
await call("search", "ok", "search", "-q", "tide tables", "-t", "60000");
await call("search", "unavailable", "search", "-q", "tide tables", "--engine", "brave");

const page = await call("fetch", "ok", "fetch", "-u", `${origin}/page`, "--format", "markdown", "-t", "55000", ...G);
assert.equal(page.links[0].url, `${origin}/tides`);
assert.match((await call("fetch", "ok", "fetch", "-u", `${origin}/page`, "--format", "raw", "-t", "55000", ...G)).content, /<h1>/);
assert.equal((await call("fetch", "ok", "fetch", "-u", `${origin}/absent`, "-t", "60000", ...G)).statusCode, 404);
await call("fetch", "unavailable", "fetch", "-u", `${origin}/page`, "-t", "60000");

const headers = JSON.stringify({ "X-Count": 3 });
const echo = await call("http", "ok", "-X", "POST", `${origin}/echo`, "-t", "55000", ...G, "--no-follow", "-d", "fetch", "--content-type", "text/csv", "--headers", headers);
assert.equal(echo.body, "POST fetch text/csv 3");
await call("http", "unavailable", "-X", "GET", "not a url", "-t", "55000");

const whole = await (await fetch(`${origin}/emoji`)).text();
const first = await call("fetch", "ok", "fetch", "-u", `${origin}/emoji`, "-t", "60000", ...G);
assert.equal(first.contentLength, whole.length);
assert.ok(first.warnings.some((text) => text.includes(first.cacheId) && text.includes(`offset ${first.content.length}`)));
for (const [mode, field] of [["fetch", "content"], ["http", "body"]]) {
  let text = first.content;
  for (let offset = text.length; offset < whole.length; ) {
    const slice = await call(mode, "ok", mode, "--cache-id", first.cacheId, "--offset", `${offset}`, "--limit", "3333");
    assert.deepEqual([slice.statusCode, slice.finalUrl, slice.contentType], [200, "", ""]);
    text += slice[field];
    offset = slice.cacheSlice.offset + slice[field].length;
  }
  assert.equal(text, whole);
}
assert.equal((await call("http", "unavailable", "http", "--cache-id", "gone")).attempts[0].stage, "cache");

const portals = await call("sitemap", "ok", "web_sitemap", "-q", "git", "-c", "code-repos", "-p", "5", "--limit", "3", "--digest");
assert.ok(portals.entries.length && portals.digest);
assert.match((await call("sitemap", "ok", "web_sitemap", "-q", "a b", "--domain", "github.com", "--limit", "1")).resolved[0].url, /a(%20|\+)b/);
await call("sitemap", "unavailable", "web_sitemap", "--domain", "nowhere.test", "--limit", "1");

for (const dest of ["tmp", "workspace"]) {
  const saved = await call("download", "ok", "download", "-u", `${origin}/emoji`, "--dest", dest, "-t", "110000", "--filename", "faces.txt", ...G);
  assert.ok(isAbsolute(saved.path));
  assert.equal(readFileSync(saved.path, "utf8"), whole);
}
await call("download", "unavailable", "download", "-u", `${origin}/emoji`, "--dest", "tmp", "-t", "110000");
assert.equal((await call("search", "ok", "doctor")).engine, "doctor");

await fetch(`${base}/shutdown`, { method: "POST" });
assert.deepEqual(await once(child, "exit"), [0, null]);
console.log("every call passed");
