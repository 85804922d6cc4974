"""The main paths on Windows. `scripts/test-windows` runs them under Wine."""

import json
import re
import sys
import tomllib
from base64 import b64encode
from pathlib import Path
from urllib.parse import unquote

import pytest
from mcp import Client, StdioServerParameters

from portside.browser.locate import find_browser
from portside.convert.formats import MIN_SHARED_PAGES
from portside.settings.model import BrowserSettings
from tests.support.console import Console
from tests.support.documents import docx_bytes, pdf_bytes
from tests.support.pages import SENTENCE, article, long_article
from tests.support.service import LOOPBACK_ONLY, PORTSIDE, Service, clean_environment, eventually, run_cli, running

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows: see scripts/test-windows")

# No code page of Windows holds all of it.
FOREIGN = "Der Kai heißt 港口, Ω причал."
ANSWER = "The lighthouse burns paraffin."
FORMULA = r"d = \frac{t}{1+t^2}+\sqrt[3]{x_i^2-1} \tag{1}"
# A first call starts a worker, which is slow under Wine.
PATIENT = {"timeoutMs": 110_000}


def test_the_ready_line_ends_in_a_line_feed_alone(service):
    assert service.ready_line == b'{"type":"ready","port":%d}\n' % service.port


def test_a_page_and_a_query(service, origin):
    url = origin.serve("/", long_article(30_000, f"{SENTENCE} {FOREIGN}", ANSWER))
    assert FOREIGN in service.call("fetch", url=url, **PATIENT)["content"]
    assert ANSWER in service.call("fetch", url=url, query="lighthouse fuel", limit=500, **PATIENT)["content"]


@pytest.mark.parametrize("document", [pdf_bytes, docx_bytes])
def test_a_document(service, origin, document):
    assert ANSWER in service.call("fetch", url=origin.serve("/", document(ANSWER)), **PATIENT)["content"]


def test_a_long_pdf_is_shared_among_workers(origin):
    boats = [f"Skua{letter * 3}" for letter in "abcdefghijklmnopqrstuvwxyz"[: MIN_SHARED_PAGES + 1]]
    url = origin.serve("/", pdf_bytes(*(f"{boat} has tied up." for boat in boats)))
    with Service(LOOPBACK_ONLY | {"PORTSIDE_SERVER__WORKERS": "2"}) as service:
        assert re.findall(r"Skua\w+", service.call("fetch", url=url, **PATIENT)["content"]) == boats


def test_formulas_of_a_pdf_are_read_as_on_other_systems(service, origin):
    """Their fonts and shapes come from PDFium through ctypes, whose `long` is shorter here."""
    url = origin.serve("/", (Path(__file__).parents[1] / "convert/pdf/files/computer-modern.pdf").read_bytes())
    assert FORMULA in service.call("fetch", url=url, **PATIENT)["content"]


@pytest.mark.parametrize(
    ("cells", "first"),
    [(["2 t", "900 kg", "1.5 t"], "900 kg"), (["3. März 2024", "1. Mai 1960", "2. Juni 2024"], "1. Mai 1960")],
)
def test_rows_are_sorted_by_unit_and_by_date(service, origin, cells, first):
    """Windows has no timestamps before 1970."""
    url = origin.serve("/a.csv", "Boat,Log\r\n" + "".join(f"Skua,{cell}\r\n" for cell in cells), "text/csv")
    entry = service.call("fetch_data", url=url, fields=["[].Log"], sort="[].Log", **PATIENT)
    assert entry["tables"][0]["rows"][0] == [first]


def test_a_manual_is_added_asked_and_removed(origin, tmp_path):
    origin.serve("/light", article(f"{ANSWER} {FOREIGN}", SENTENCE, title="Light"))
    start = origin.serve("/", article(SENTENCE, 'See <a href="/light">the light</a>.'))
    env = LOOPBACK_ONLY | {"PORTSIDE_LIBRARY__DIR": str(tmp_path / "港口")}
    added = run_cli("library", "--add", start, "--name", "con:*", env=env)
    assert added.returncode == 0, added.stderr
    with Service(env) as service:
        assert f"{ANSWER} {FOREIGN}" in service.call("library", query="lighthouse", **PATIENT)["content"]
        # Windows cannot delete or shorten a file that another process has mapped.
        assert run_cli("library", "--remove", "con:*", env=env).returncode == 0
        assert not service.call("library").get("manuals")


def test_a_sign_in_is_saved_and_forgotten(origin, tmp_path):
    accepted = f"Basic {b64encode(b'ada:tide-4417').decode()}"

    def private(ask):
        if ask.seen.headers["Authorization"] != accepted:
            return ask.reply(status=401, headers={"WWW-Authenticate": 'Basic realm="Harbour"'})
        return ask.reply(article(ANSWER, "Your password is tide-4417."))

    url, env = origin.on("/", private), clean_environment(tmp_path, **LOOPBACK_ONLY)
    login = f'[logins.work]\norigins = ["{origin.url}"]\nusername = "ada"\npassword = "tide-4417"\n'
    Path(env["PORTSIDE_CONFIG"]).write_text(login)
    for _ in ("signs in", "is signed in"):
        text = run_cli("fetch", url, "--timeout-ms", 80_000, env=env).stdout
        assert (ANSWER in text, "tide-4417" in text) == (True, False)
    assert [seen.headers["Authorization"] for seen in origin.requests] == [None, accepted, accepted]
    [saved] = tmp_path.rglob("logins/*.json")
    assert run_cli("login", "work", "--forget", env=env).returncode == 0
    assert not saved.exists()


def test_a_search_through_curl(service, origin):
    result = f'<li class="b_algo"><h2><a href="https://a.test/">Lighthouse</a></h2><p>{ANSWER}</p></li>'
    origin.serve("/search", f'<ol id="b_results">{result}</ol>')
    settings = {"search": {"engines": ["bing"]}, "engines": {"bing": {"endpoint": origin.url}}}
    entry = service.call("search", settings, query="lighthouse", **PATIENT)
    assert [item["url"] for item in entry["items"]] == ["https://a.test/"]


def test_a_refused_page_over_https(tls_origin):
    url = tls_origin.on("/", lambda ask: ask.reply(article(), status=200 if ask.seen.headers["Sec-Ch-Ua"] else 403))
    with Service(LOOPBACK_ONLY | {"SSL_CERT_FILE": tls_origin.ca_file}) as service:
        # Wine cannot match a certificate to an address.
        entry = service.call("fetch", url=url.replace("127.0.0.1", "localhost"), **PATIENT)
    assert entry["statusCode"] == 200, entry["summary"]
    assert [attempt["engine"] for attempt in entry["attempts"]] == ["direct", "handshake"]


def test_it_dies_with_its_parent(origin):
    host = (
        "import subprocess, sys, time; child = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE); time.sleep(600)"
    )
    # A virtual environment's python.exe would end its children by itself.
    with Service(command=(sys._base_executable, "-c", host, PORTSIDE, "server")) as parent:
        assert parent.call("fetch", url=origin.serve("/", article()), **PATIENT)["status"] == "ok"
        family = parent.children()
        assert len(family) >= 2
        parent.process.kill()
        eventually(lambda: not running(family))


async def test_mcp(origin, tmp_path):
    url = origin.serve("/", long_article(30_000, last=f"{ANSWER} {FOREIGN}"))
    server = StdioServerParameters(command=PORTSIDE, args=["mcp"], env=clean_environment(tmp_path, **LOOPBACK_ONLY))
    async with Client(server, read_timeout_seconds=120) as client:
        result = await client.call_tool("fetch", {"url": url, "query": "lighthouse", **PATIENT})
    assert f"{ANSWER} {FOREIGN}" in result.content[0].text


def test_a_browser_is_found_by_its_path():
    assert find_browser(BrowserSettings(executable=sys.executable), {}) == sys.executable


def test_the_command_line_writes_utf8_into_a_pipe(origin):
    assert FOREIGN in run_cli("fetch", origin.serve("/", article(FOREIGN)), "--timeout-ms", 80_000).stdout


def test_a_saved_setting(tmp_path):
    folder = str(tmp_path / "港口")
    with Console() as console:
        console.config.write_bytes(b"\xef\xbb\xbf# From Notepad\r\n[fetch]\r\nmax_chars = 5000\r\n")
        assert console.ask("save", patch={"download": {"workspace_dir": folder}}).status_code == 200
        saved = console.config.read_bytes().decode("utf-8-sig")
        assert "# From Notepad" in saved
        assert tomllib.loads(saved) == {"fetch": {"max_chars": 5000}, "download": {"workspace_dir": folder}}
        assert json.dumps(folder) in json.dumps(console.call("config"))


def test_a_download_is_saved_byte_for_byte(origin):
    url = origin.serve("/con.txt", b"one\ntwo\r\n\x1a", "text/plain")
    first, second = (Path(json.loads(run_cli("download", url, "--json").stdout)["results"][0]["path"]) for _ in "12")
    assert first != second
    for path in (first, second):
        assert (path.name[:4], path.read_bytes()) == ("_con", b"one\ntwo\r\n\x1a")
        path.unlink()


def test_a_saved_crawl(origin, tmp_path):
    """With paths that Windows cannot take as names, or cannot tell apart."""
    paths = ["/con", "/aux/page", "/a:b*c", "/list?page=2", "/Case", "/case", "/dot.", "/dot", "/" + "long-" * 60]
    for number, path in enumerate(paths):
        origin.serve(path.partition("?")[0], article(f"{FOREIGN} Berth {number}.", SENTENCE, title=f"Berth {number}"))
    start = origin.serve("/", article(SENTENCE, *(f'See <a href="{path}">this berth</a>.' for path in paths)))
    out = tmp_path / "港口"
    for _ in ("saves", "goes on"):
        result = run_cli("crawl", start, "--out", out)
        assert result.returncode == 0, result.stderr
    texts = {file: file.read_text(encoding="utf-8") for file in out.rglob("*.md")}
    for number in range(len(paths)):
        assert sum(f"{FOREIGN} Berth {number}." in text for text in texts.values()) == 1
    links = [(file, link) for file, text in texts.items() for link in re.findall(r"\[this berth\]\((.+?)\)", text)]
    assert len(links) == len(paths)
    assert all("\\" not in link and (file.parent / unquote(link)).is_file() for file, link in links), links
    assert len([seen for seen in origin.requests if seen.path == "/con"]) == 1
