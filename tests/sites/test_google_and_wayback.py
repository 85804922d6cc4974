from tests.support.documents import docx_bytes, pdf_bytes

DOCS, DRIVE = "https://docs.google.com", "https://drive.google.com"
FILE = {"content-disposition": "attachment"}


async def test_exports(sites):
    sites.serve(f"{DOCS}/document/d/doc1/export?format=docx", docx_bytes("High water"), "application/octet-stream")
    entry = await sites.fetch(f"{DOCS}/document/u/0/d/doc1/edit?usp=sharing")
    assert (entry["engine"], entry["content"]) == ("google", "High water")

    sites.serve(f"{DOCS}/spreadsheets/d/sheet1/export?format=csv&gid=7", "Ship,Fee\nTern,5\n", "text/csv")
    sites.serve(f"{DOCS}/spreadsheets/d/sheet1/export?format=csv&gid=8", "Ship,Fee\nSkua,6\n", "text/csv")
    for tab, fee in (("#gid=7", "5"), ("?gid=8", "6"), ("?gid=7#gid=8", "6")):
        rows = await sites.call("fetch_data", url=f"{DOCS}/spreadsheets/d/sheet1/edit{tab}", fields=["Fee"])
        assert rows["tables"][0]["rows"] == [[fee]]

    form = """<form id="download-form" action="https://drive.usercontent.google.com/download">
    <input type="hidden" name="id" value="big"><input type="hidden" name="confirm" value="t"></form>"""
    sites.serve(f"{DRIVE}/uc?id=big", form, "text/html")
    sites.serve(
        "https://drive.usercontent.google.com/download?id=big&confirm=t", pdf_bytes("Low water"), "x/y", headers=FILE
    )
    assert "Low water" in (await sites.fetch(f"{DRIVE}/file/d/big/view"))["content"]

    sites.serve(f"{DRIVE}/uc?id=doc1", "", "text/html", 500)
    sites.serve(f"{DRIVE}/open?id=doc1", "", status=302, headers={"location": f"{DOCS}/document/d/doc1/edit"})
    assert (await sites.fetch(f"{DRIVE}/open?id=doc1"))["content"] == "High water"


async def test_a_private_file_says_so(sites):
    to_sign_in = {"location": "https://accounts.google.com/ServiceLogin"}
    for status, headers in ((401, {}), (200, {}), (302, to_sign_in)):
        sites.serve(f"{DOCS}/presentation/d/id{status}/export", "<p>Sign in</p>", "text/html", status, headers)
        assert "private" in (await sites.fetch(f"{DOCS}/presentation/d/id{status}/edit"))["error"]["message"]
    assert not sites.asked("accounts.google.com")


async def test_the_archive_is_read_only_on_request(sites):
    url, capture = "https://gone.test/a/b", "https://web.archive.org/web/{}id_/https://gone.test/a/b"
    assert "archived: true" in (await sites.fetch(url))["error"]["message"]
    assert "archived: true" in (await sites.fetch("https://forum.test/gone"))["warnings"][-1]
    assert not sites.asked("archive.org") and not sites.asked("web.archive.org")

    closest = {"closest": {"timestamp": "20200101000000", "status": "200"}}
    sites.serve("https://archive.org/wayback/available", {"archived_snapshots": closest})
    sites.serve(
        capture.format("20200101000000"), "", status=302, headers={"location": capture.format("20180808094144")}
    )
    dated = {"memento-datetime": "Wed, 08 Aug 2018 09:41:44 GMT"}
    sites.serve(capture.format("20180808094144"), '<p>See <a href="/c">the rest</a>.</p>', "text/html", headers=dated)
    entry = await sites.fetch(url, archived=True)
    assert (entry["engine"], entry["content"]) == ("wayback", "See [the rest](https://gone.test/c).")
    assert "2018-08-08" in entry["warnings"][0] and "error" in await sites.fetch(url)

    index = "https://web.archive.org/cdx/search/cdx"
    sites.serve("https://archive.org/wayback/available", {"archived_snapshots": {}})
    sites.serve(index, f"test,gone)/a/b 20180808094144 {url} text/html 200 ABC 1\n", "text/plain")
    assert (await sites.fetch(url, archived=True, fresh=True))["content"] == entry["content"]
    sites.recorded(index, "wayback/cdx-blocked.txt", "text/plain", status=403)
    assert "excludes" in (await sites.fetch(url, archived=True, fresh=True))["error"]["message"]


async def test_a_private_url_is_not_sent_to_the_archive(sites):
    for url in ("http://127.0.0.1:9/a", "https://me:secret@gone.test/"):
        assert "error" in await sites.fetch(url, {"network": {"allow_private": True}}, archived=True)
    assert not sites.server.requests
