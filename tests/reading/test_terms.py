"""`terms`, and what a weak match says."""

import pytest

NOHUP = "The nohup command makes a program ignore the hangup signal."
SECTIONS = {
    "Logs": "A full log stops the writer. " + "The rest of the file is rotated out at night. " * 20,
    "Keys": "To rotate the signing key, run keyctl roll.",
    **{f"Topic {number}": f"Fact number {number} has no bearing here. " * 5 for number in range(20)},
    "Background jobs": NOHUP,
}


@pytest.fixture
def url(origin):
    return origin.serve("/", "\n\n".join(f"## {title}\n\n{text}" for title, text in SECTIONS.items()), "text/markdown")


def test_terms_find_what_the_question_does_not_name(service, url):
    asked = {"url": url, "query": "it stops when I log out", "limit": 400}
    assert NOHUP not in service.call("fetch", **asked)["content"]
    assert NOHUP in service.call("fetch", **asked, terms="nohup hangup signal")["content"]
    assert NOHUP in service.call("fetch", url=url, query="zeppelin", terms="nohup")["content"]


def test_wrong_terms_do_not_push_out_the_answer(service, url):
    entry = service.call("fetch", url=url, query="how do I rotate the signing key", terms="nohup hangup", limit=70)
    assert ("keyctl roll" in entry["content"], entry["warnings"]) == (True, [])


def test_wrong_terms_do_not_hide_a_weak_match(service, url):
    entry = service.call("fetch", url=url, query="my program dies when the terminal window vanishes", terms="keyctl")
    assert entry["warnings"][0].startswith("The match is weak")


def test_a_weak_match_lists_the_nearest_headings(service, url):
    [warning] = service.call("fetch", url=url, query="my program dies when the terminal window vanishes")["warnings"]
    assert warning.startswith("The match is weak")
    assert "are: Background jobs; Logs; Keys" in warning


def test_terms_need_a_query(service, url):
    reply = service.http.post("/invoke", json={"tool": "fetch", "args": {"url": url, "terms": "nohup"}})
    assert (reply.status_code, "goes with" in reply.text) == (400, True)
