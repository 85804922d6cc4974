"""A crawl with the semantic extra."""

from tests.reading.test_semantic import folder, semantic  # noqa: F401
from tests.support.sites import page, paths


def test_a_link_with_no_word_of_the_query_is_followed_first(service, semantic, origin):  # noqa: F811
    origin.serve("/x", page("Vehicles", text="An automobile waits behind the customs shed."))
    start = origin.serve("/", page("Start", *((f"p{number}", "Berths") for number in range(20)), ("x", "Automobile")))
    assert "/x" not in paths(service.call("crawl", url=start, query="car", maxPages=2))
    assert "customs shed" in semantic.call("crawl", url=start, query="car", maxPages=2)["content"]


def test_the_library_finds_a_passage_with_no_word_of_the_query(semantic, origin):  # noqa: F811
    origin.serve("/x", page("Vehicles", text="An automobile waits behind the customs shed."))
    semantic.call("library", add=origin.serve("/", page("Start", "x", text="Berths are free.")), name="port")
    content = semantic.call("library", query="car", name="port")["content"]
    assert ("customs shed" in content, "Berths" in content) == (True, False)
    assert semantic.call("library", query="zebra", name="port")["sources"] == []
