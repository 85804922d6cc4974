from itertools import cycle

from hypothesis import given
from hypothesis import strategies as st

from portside.store.paging import PagedText
from tests.support.pages import utf16

texts = st.builds(lambda text, times: text * times, st.text(max_size=40) | st.text("a😀中"), st.sampled_from([1, 300]))


@given(texts, st.lists(st.integers(1, 3) | st.integers(1, 20_000), min_size=1).map(lambda limits: [*limits, 500]))
def test_slices_join_to_the_whole(text, limits):
    paged, offset, parts = PagedText(text), 0, []
    for limit in cycle(limits):
        if offset == utf16(text):
            break
        part = paged.slice(offset, limit)
        assert part.start == offset < part.end == offset + utf16(part.text) <= offset + max(limit, 2)
        parts.append(part.text)
        offset = part.end
    assert "".join(parts) == text


def test_an_offset_inside_a_character_moves_back():
    assert PagedText("a😀b").slice(2, 3) == ("😀b", 1, 4)


def test_a_limit_inside_a_character_stops_before_it():
    assert PagedText("a😀b").slice(0, 2) == ("a", 0, 1)


def test_past_the_end_is_empty():
    assert PagedText("a😀").slice(99, 5) == ("", 3, 3)
