"""Lists that go on: over pages, behind a button, with each scroll, and in grids that draw only what is in sight."""

import json

import pytest
from mcp import Client

from tests.support.browser import require_browser
from tests.support.gitea import Gitea
from tests.support.needs import npm_package
from tests.support.service import run_cli

TIME = {"timeoutMs": 120_000}
MORE = "cover only the"


@pytest.fixture
def data(service):
    require_browser()
    return lambda **args: service.call("fetch_data", **TIME | args)


def column(entry):
    return [row[0] for row in entry["tables"][0]["rows"]]


def says(entry, words):
    return any(words in warning for warning in entry.get("warnings", ()))


def card(n):
    return (
        f"<li class=item><h3><a href=/p/{n}>Product {n}</a></h3><p class=price><s>$900</s> ${n * 37 % 101 + 1}</p></li>"
    )


def serve_api(origin, last=3, failing=None):
    """Each page begins with the last row of the page before."""

    def answer(ask):
        page = int(ask.seen.query.get("chunk", 1))
        rows = [{"id": n} for n in range(max(page * 10 - 11, 0), page * 10)]
        following = f"/api?chunk={page + 1}" if page < last else None
        ask.reply({"count": last * 10, "next": following, "results": rows}, status=500 if page == failing else 200)

    origin.on("/api", answer)
    return f"{origin.url}/api"


def test_pages_of_json_are_joined_and_a_part_says_that_it_is_one(service, origin):
    url, largest = serve_api(origin), {"sort": "-results[].id", "maxItems": 1}
    part = service.call("fetch_data", url=url, maxPages=2, **largest)
    assert (column(part), part["tables"][0]["total"], part["pages"]) == ([19], 20, 2)
    assert part["nextUrl"].endswith("chunk=3") and part["truncated"] and says(part, MORE)
    assert says(service.call("fetch_data", cacheId=part["cacheId"], **largest), MORE)
    whole = service.call("fetch_data", cacheId=part["cacheId"], maxPages=9, **largest)
    assert (column(whole), whole["tables"][0]["total"], whole["pages"]) == ([29], 30, 3)
    assert not (whole["truncated"] or whole.get("nextUrl") or says(whole, MORE))


async def test_a_model_is_told_how_many_pages_were_read_and_whether_the_list_ended(service, origin):
    url, short = serve_api(origin), origin.serve("/short", {"total_count": 9, "rows": [{"id": 1}]})
    async with Client(f"{service.url}/mcp") as client:

        async def text(**args):
            return (await client.call_tool("fetch_data", args)).content[0].text

        for args in ({}, {"fields": ["results[].id"]}):
            assert "Read 3 page(s), to the end of the list." in await text(url=url, maxPages=9, **args)
        part = await text(url=url, maxPages=2)
        assert "only the 2 page(s) read" in part and "the end" not in part
        part = await text(url=origin.serve("/first", {"next": short, "rows": [{"id": 0}]}), maxPages=9)
        assert "Read 2 page(s). No further" in part and "has 9 rows" in part
        assert "page(s)" not in await text(url=origin.serve("/one", [{"id": 1}]))
        (tool,) = (each for each in (await client.list_tools()).tools if each.name == "fetch_data")
    assert tool.input_schema["properties"]["offset"]["description"] == "Rows to skip"


def test_a_page_that_fails_keeps_the_rows_before_it(service, origin):
    entry = service.call("fetch_data", url=serve_api(origin, failing=3), maxPages=9, fields=["results[].id"])
    assert (entry["tables"][0]["total"], entry["truncated"], says(entry, "HTTP 500")) == (20, True, True)


def test_paging_stays_on_its_site_and_stops_at_a_loop(service, origin, other_origin):
    away = origin.serve("/away", {"next": other_origin.serve("/2", [{"id": 2}]), "rows": [{"id": 1}]})
    entry = service.call("fetch_data", url=away, maxPages=9, fields=["rows[].id"])
    assert (column(entry), says(entry, "another site"), other_origin.requests) == ([1], True, [])
    origin.serve("/b", {"next": "/a", "rows": [{"id": 2}]})
    entry = service.call(
        "fetch_data", url=origin.serve("/a", {"next": "/b", "rows": [{"id": 1}]}), maxPages=9, fields=["rows[].id"]
    )
    assert (column(entry), entry.get("warnings", [])) == ([1, 2], [])


@pytest.mark.parametrize(
    ("reply", "is_whole"),
    [
        ({"total_count": 50}, False),
        ({"meta": {"total": 50, "page": 1}}, False),
        ({"pageInfo": {"hasNextPage": True}}, False),
        ({"total": 50}, True),
        ({"total": 2, "page": 1, "has_more": False}, True),
    ],
)
def test_json_says_itself_whether_it_is_whole(service, origin, reply, is_whole):
    entry = service.call("fetch_data", url=origin.serve("/", {**reply, "rows": [{"n": 1}, {"n": 2}]}), sort="rows[].n")
    assert (not entry.get("warnings")) == is_whole


def test_files_are_joined_on_the_command_line_and_equal_rows_may_be_real(origin):
    origin.serve("/2", "Item,Fee\nrope,4\ntar,2\nrope,4", "text/csv")
    url = origin.serve("/1", "Item,Fee\ntar,2\ntar,2\nrope,4", "text/csv", headers={"link": "</2>; rel=next"})
    done = run_cli("fetch-data", url, "--max-pages", 2, "--fields", "Item")
    assert done.stdout.split()[-5:] == ["tar", "tar", "rope", "tar", "rope"]


@pytest.mark.parametrize("kind", ["cards", "table"])
def test_the_cheapest_of_all_pages_is_one_call(data, origin, kind):
    def answer(ask):
        page = int(ask.seen.query.get("page", 1))
        numbers = range(page * 10 - 10, min(page * 10 + 1, 22))
        rows = "".join(f"<tr><td>Product {n}<td>${n * 37 % 101 + 1}" for n in numbers)
        shown = (
            f"<table><tr><th>title<th>price{rows}</table>"
            if kind == "table"
            else f"<ul>{''.join(map(card, numbers))}</ul>"
        )
        ask.reply(f"<h1>Shop, page {page}</h1>{shown}" + f"<a href='?page={page + 1}'>Next</a>" * (page < 3))

    origin.on("/shop", answer)
    entry = data(url=f"{origin.url}/shop", maxPages=5, fields=["title"], sort="price", maxItems=3)
    assert (column(entry), entry["tables"][0]["total"]) == (["Product 0", "Product 11", "Product 3"], 22)
    assert (entry["selected"], entry["truncated"], says(entry, MORE)) == ("Shop, page 1", False, False)


def serve_batches(origin, count, script, control=""):
    """The script calls `next()` for the next five cards."""
    origin.on("/cards", lambda ask: ask.reply("".join(card(int(ask.seen.query["n"]) * 5 + at) for at in range(5))))
    loader = f"""let n = 0; const isLast = () => n >= {count};
        const next = async () => (await fetch(`/cards?n=${{n++}}`)).text();
        const append = async () => list.insertAdjacentHTML("beforeend", await next());"""
    page = (
        f"<style>li {{ height: 300px }}</style><h1>Shop</h1><ul id=list></ul>{control}<script>{loader}{script}</script>"
    )
    return origin.serve("/", page)


@pytest.mark.parametrize(
    ("control", "action"),
    [
        ("<button id=more>Load more</button>", "await append(); more.hidden = isLast()"),
        (
            "<p class=pagination><button id=more>Next</button>",
            "list.innerHTML = await next(); more.disabled = isLast()",
        ),
    ],
    ids=["load more", "next"],
)
def test_a_button_gives_a_page_for_each_click(data, origin, control, action):
    url = serve_batches(origin, 3, f"append(); more.onclick = async () => {{ {action} }}", control)
    for pages, count in ((1, 5), (9, 15)):
        entry = data(url=url, maxPages=pages, fields=["title"])
        assert (column(entry), says(entry, MORE)) == ([f"Product {n}" for n in range(count)], count < 15)


def test_an_endless_scroll_goes_on_past_its_first_page(data, origin):
    script = "new IntersectionObserver(([each]) => each.isIntersecting && !isLast() && append()).observe(end)"
    url = serve_batches(origin, 11, script, "<hr id=end>")
    first, whole = (data(url=url, maxPages=pages, sort="price") for pages in (1, 9))
    assert (first["tables"][0]["total"], says(first, MORE)) == (45, True)
    assert (whole["tables"][0]["total"], says(whole, MORE)) == (55, False)


def test_a_button_that_sends_a_form_is_not_clicked(data, origin):
    page = f"<ul>{''.join(map(card, range(5)))}</ul><form method=post class=pager><button>Next</button></form>"
    assert data(url=origin.serve("/", page), maxPages=3, sort="price")["pages"] == 1
    assert {seen.method for seen in origin.requests} == {"GET"}


# The rows are computed, so that only the grid shows them.
BOATS = "Array.from({length: %d}, (_, n) => ({boat: `Boat ${n}`, tons: n * 37 %% 503, quay: 'north'}))"


def serve_grid(origin, library, script):
    folder = npm_package("ag-grid-community" if library == "ag" else "tabulator-tables") / "dist"
    code = folder / ("ag-grid-community.min.js" if library == "ag" else "js/tabulator.min.js")
    origin.serve("/grid.js", code.read_bytes(), "text/javascript")
    origin.serve("/grid.css", b"" if library == "ag" else (folder / "css/tabulator.min.css").read_bytes(), "text/css")
    head = "<!doctype html><link rel=stylesheet href=/grid.css><script src=/grid.js></script>"
    return origin.serve("/", f"{head}<h1>Fleet</h1><div id=grid style='height:500px'></div><script>{script}</script>")


def ag_grid(count, options="rowData: rows()", columns="{field: 'boat'}, {field: 'tons'}, {field: 'quay'}"):
    return f"const rows = () => {BOATS % count}; agGrid.createGrid(grid, {{columnDefs: [{columns}], {options}}})"


WIDE = "{field: 'boat', pinned: 'left'}, ...[...'abcdefghijkl'].map(field => ({field})), {field: 'tons'}"
BY_BLOCK = """rowModelType: 'infinite', cacheBlockSize: 50, datasource: {getRows: async block => {
    await fetch(`/wait?at=${block.startRow}`);
    block.successCallback(rows().slice(block.startRow, block.endRow), 160) }}"""
TABULATOR = f"new Tabulator('#grid', {{height: 500, autoColumns: true, data: {BOATS % 500}}})"


@pytest.mark.parametrize(
    ("library", "script", "count"),
    [
        ("ag", ag_grid(500), 500),
        ("ag", ag_grid(60, columns=WIDE), 60),
        ("ag", ag_grid(160, BY_BLOCK), 160),
        ("ag", ag_grid(120, "rowData: rows(), pagination: true, paginationPageSize: 50"), 120),
        ("tabulator", TABULATOR, 500),
    ],
    ids=["AG Grid", "pinned and wide", "loaded by block", "in pages", "Tabulator"],
)
def test_a_virtual_grid_is_read_to_its_end(data, origin, library, script, count):
    origin.serve("/wait", "", "text/plain")
    pages = 9 if "pagination" in script else 1
    entry = data(url=serve_grid(origin, library, script), fields=["boat", "tons"], maxItems=999, maxPages=pages)
    assert entry["tables"][0]["rows"] == [[f"Boat {n}", str(n * 37 % 503)] for n in range(count)]
    assert (entry["selected"], entry["truncated"], says(entry, MORE)) == ("Fleet", False, False)


def test_a_grid_in_a_session_is_read_where_it_stands(data, service, origin):
    session = service.call("browse", url=serve_grid(origin, "ag", ag_grid(90)), **TIME)["session"]
    assert data(session=session, fields=["boat"])["tables"][0]["total"] == 90
    text = service.call("fetch", session=session, **TIME)["content"]
    assert "Boat 0" in text and "Boat 89" not in text
    service.call("browse", session=session, steps=[{"do": "close"}])


def test_a_virtual_list_without_roles_keeps_its_equal_rows(data, origin):
    script = """const draw = () => {
        const first = Math.floor(pane.scrollTop / 50), numbers = [...Array(12).keys()].map(n => first + n);
        inner.innerHTML = numbers.filter(n => n < 150).map(n => `<div class=row style="top: ${n * 50}px">
            <b class=name>Boat ${n >> 1}</b> <span class=price>$5</span></div>`).join("") };
        pane.onscroll = draw; draw()"""
    style = "#pane { height: 400px; overflow: auto } #inner { height: 7500px; position: relative }"
    page = f"<style>{style} .row {{ position: absolute; height: 50px }}</style><div id=pane><div id=inner></div></div>"
    entry = data(url=origin.serve("/", f"{page}<script>{script}</script>"), fields=["title"], maxItems=999)
    assert column(entry) == [f"Boat {n // 2}" for n in range(150)]


@pytest.mark.parametrize("index", ["", "aria-rowindex=${n + 2}"], ids=["plain", "numbered"])
def test_a_virtual_table_whose_rows_are_taller_than_it_thinks_skips_none(data, origin, index):
    script = f"""const draw = () => {{
        const first = Math.floor(pane.scrollTop / 30), numbers = [...Array(100).keys()].slice(first, first + 20);
        const gap = count => `<tr style="height: ${{count * 30}}px">`;
        const drawn = numbers.map(n => `<tr style="height: 30px" {index}><td>Boat ${{n}}<td>${{n % 7}}`);
        rows.innerHTML = gap(first) + drawn.join("") + gap(100 - first - numbers.length) }};
        pane.onscroll = draw; draw()"""
    table = f"<table {index and 'aria-rowcount=101'}><thead><tr><th>Boat<th>Tons<tbody id=rows></table>"
    page = f"<div id=pane style='height: 400px; overflow: auto'>{table}</div><script>{script}</script>"
    entry = data(url=origin.serve("/", page), fields=["Boat"], maxItems=999)
    assert (column(entry), entry["truncated"]) == ([f"Boat {n}" for n in range(100)], False)


def test_a_grid_that_stops_short_of_its_own_count_is_truncated(data, origin):
    rows = [["Boat", "Tons"], *([f"Boat {n}", n] for n in range(20))]
    cells = (
        "".join(f"<span role={'gridcell' if at else 'columnheader'}>{cell}</span>" for cell in row)
        for at, row in enumerate(rows)
    )
    page = f"<div role=grid aria-rowcount=501>{''.join(f'<div role=row>{each}</div>' for each in cells)}</div>"
    first = data(url=origin.serve("/", page), sort="-Tons")
    for entry in (first, data(cacheId=first["cacheId"])):
        assert entry["truncated"] and says(entry, "has 500 rows, and only 20")


def test_all_the_issues_of_a_gitea_repository_are_one_call(data):
    titles = [f"Tide table is wrong at quay {n}" for n in range(1, 42)]
    with Gitea() as gitea:
        for title in titles:
            gitea.api("POST", "issues", title=title)
        page = data(url=f"{gitea.repository_url}/issues", maxPages=9, fields=["title", "url", "date"], maxItems=99)
        api_url = gitea.repository_url.replace(gitea.url, f"{gitea.url}/api/v1/repos")
        api = data(url=f"{api_url}/issues?limit=20", maxPages=9, fields=["title"], maxItems=99)
    expected = {(title, f"{gitea.repository_url}/issues/{n}") for n, title in enumerate(titles, 1)}
    assert {(title, url) for title, url, date in page["tables"][0]["rows"] if date} == expected, json.dumps(page)
    assert sorted(column(api)) == sorted(column(page)) == sorted(titles)
    assert [(entry["pages"], entry["truncated"]) for entry in (page, api)] == [(3, False)] * 2
