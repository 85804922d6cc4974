"""A save that a release began is finished by today's code."""

from pathlib import Path

from tests.crawl.test_export import saved
from tests.release.saved_crawl import LATE, ORIGIN, serve_site
from tests.support.service import run_cli
from tests.support.sites import asked


def test_a_half_finished_save_is_resumed_whole(origin, tmp_path):
    recorded = Path(__file__).with_name("1254d25-crawl")
    for file in filter(Path.is_file, recorded.rglob("*")):
        copy = tmp_path / file.relative_to(recorded)
        copy.parent.mkdir(exist_ok=True)
        copy.write_bytes(file.read_bytes().replace(ORIGIN[7:].encode(), origin.url[7:].encode()))
    before = saved(tmp_path)
    result = run_cli("crawl", serve_site(origin, is_whole=True), "--out", tmp_path)
    assert (result.returncode, len(before)) == (0, 6), result.stderr
    missing = [f"/docs/{name}" for name in ("broken", "deep", *LATE)]
    assert asked(origin) == dict.fromkeys(missing, 1)
    assert saved(tmp_path) == before | {origin.url + path: f"{path[6:]}.md" for path in missing}
    assert (tmp_path / "llms.txt").read_text(encoding="utf-8").count("\n- [") == 14
    # Old and new pages link to each other, through a redirect and other spellings too.
    old, new = ((tmp_path / name).read_text(encoding="utf-8") for name in ("index.md", "late0.md"))
    assert "(late5.md)" in old
    assert (new.count("(guide/new-home.md)"), new.count("(list_b=2_a=1.md)")) == (2, 2)
    assert "(caf%C3%A9_menu.md)" in new
