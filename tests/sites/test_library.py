"""A GitHub repository's docs in the library."""

import pytest

pytestmark = pytest.mark.anyio
FILES = ["README.md", "docs/keys guide.md", "docs/old.rst", "src/main.py", "node_modules/x/README.md"]


@pytest.fixture
def environment(tmp_path):
    return {"PORTSIDE_LIBRARY__DIR": str(tmp_path)}


@pytest.mark.parametrize(("folder", "pages"), [("", 3), ("/docs", 2)])
async def test_the_docs_at_a_tag(sites, folder, pages):
    tree = {"tree": [{"path": path, "type": "blob"} for path in FILES]}
    sites.serve("https://api.github.com/repos/o/r/git/trees/release/2.0?recursive=1", tree)
    for path in FILES:
        text = "# Keys\n\nRun keyctl roll to rotate the key." if "keys" in path else f"About {path}"
        sites.serve(f"https://raw.githubusercontent.com/o/r/release/2.0/{path.replace(' ', '%20')}", text, "text/plain")
    added = await sites.call("library", add=f"https://github.com/o/r/tree/release/2.0{folder}", name="r")
    assert (added["status"], added["manuals"][0]["pages"]) == ("ok", pages), added
    [source] = (await sites.call("library", query="rotate the key"))["sources"]
    assert (source["url"], source["title"]) == ("https://github.com/o/r/blob/release/2.0/docs/keys%20guide.md", "Keys")
    missing = await sites.call("library", add="https://github.com/o/r/tree/v9", name="r")
    assert missing["error"]["code"] == "not_found"
