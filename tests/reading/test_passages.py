import json
import pickle
from itertools import pairwise

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from bench.passages import hit_rate, load_documents, portside
from portside.convert.formats import convert
from portside.convert.input import ConvertInput
from portside.document.builder import DocumentBuilder
from portside.document.parse import parse
from portside.reading.answers import passages_across
from portside.reading.index import build_index
from portside.store.paging import utf16_length
from tests.support.needs import corpus

FILLER = "".join(f"Paragraph {number} talks of nothing much. It fills the page.\n\n" for number in range(60))


def passages(text, query, limit=4000):
    return passages_across([(pickle.loads(pickle.dumps(build_index(parse(text)))), text)], query, limit)[0][0]


def quotes(text, query, limit=4000):
    return [text[passage.start : passage.end] for passage in passages(text, query, limit)]


def code(name, lines=12):
    return "```js\n" + "".join(f"const step{at} = prepare({at});\n\n" for at in range(lines)) + f"{name}(1, 2);\n```"


def api_docs(heading):
    verbs = ["move", "resize", "scroll", "rotate", "fade"]
    methods = [verb + suffix for verb in verbs for suffix in ("", "To", "By", "ToFit")]
    return "# API\n\n" + "".join(
        f"## {owner}\n\n"
        + "".join(
            f"### {heading.format(owner=owner, method=method)}\n\nChanges it. See also Widget.resizeTo.\n\n"
            f"Takes two numbers.\n\n{code('run')}\n\n"
            for method in methods
        )
        for owner in ["Panel", "Window", "Dialog", "Frame", "Menu", "Widget", "Tab", "List", "Grid", "Card"]
    )


@pytest.mark.parametrize("limit", [600, 4000])
@pytest.mark.parametrize("query", ["Widget.resizeTo", "widget.resizeto", "how do I use Widget.resizeTo()?"])
@pytest.mark.parametrize("heading", ["{owner}.{method}", "{owner}.{method}(x, y)", "{method}"])
def test_a_method_among_200_headings_comes_with_its_path_and_whole_code_block(heading, query, limit):
    text = api_docs(heading)
    title = heading.format(owner="Widget", method="resizeTo")
    best = max(passages(text, query, limit), key=lambda passage: passage.score)
    assert best.headings == ("API", "Widget", title)
    assert text[best.start : best.end].startswith(f"### {title}\n")
    assert text[best.start : best.end].endswith(code("run"))


def test_a_heading_of_a_long_section_brings_its_opening_and_its_code():
    text = f"# Other\n\n{FILLER}# Resizing\n\nIt opens so. And goes on.\n\n{FILLER}{code('run')}\n\n{FILLER}"
    found = quotes(text, "resize", 1000)
    assert found[0].startswith("# Resizing\n\nIt opens so. And goes on.")
    assert code("run") in found


def test_a_code_block_stays_whole_where_it_fits_and_gives_lines_where_not():
    text = f"{FILLER}{code('launchRocket', 40)}\n\n{FILLER}"
    assert any(code("launchRocket", 40) in quote for quote in quotes(text, "launchRocket"))
    [lines] = quotes(text, "launchRocket", 150)
    assert lines.startswith("const step")
    assert "prepare(39);\n\nlaunchRocket(1, 2);" in lines


def test_a_sentence_brings_the_code_that_it_introduces():
    text = f"{FILLER}To launch a rocket, write:\n\n{code('go')}\n\n{FILLER}"
    assert any(code("go") in quote for quote in quotes(text, "launch rocket", 500))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_table_rows_come_after_their_header(newline):
    header = f"| City | People |{newline}|---|--:|"
    rows = "".join(f"{newline}| Town{number} | {number * 7} |" for number in range(500))
    text = f"Census{newline}{header}{rows}{newline}"
    assert quotes(text, "Town321") == [header, "| Town321 | 2247 |"]
    assert quotes(text, "Town321", 20) == ["| Town321 | 2247 |"]
    assert quotes(text, "people")[-1].endswith(header + rows[: rows.index(f"{newline}| Town5 ")])


def test_a_tables_caption_and_header_count_for_its_rows():
    def table(caption, year, fee):
        rows = "".join(f"| Berth {number} | {number} |\n" for number in range(60))
        return f"{caption}\n\n| Item | {year} |\n|---|---|\n{rows}| Pilots | {fee} |\n\n"

    text = table("Costs", 2023, 11) + table("Income", 2023, 22) + table("Costs", 2024, 33) + table("Income", 2024, 44)
    assert "| Pilots | 44 |" in "".join(quotes(text, "pilots income 2024", 60))
    assert "| Pilots | 33 |" in "".join(quotes(text, "pilots costs 2024", 60))


def quotes_of(document, query):
    [found], _ = passages_across([(build_index(document), document.text)], query, 4000)
    return [document.text[passage.start : passage.end] for passage in found]


def test_a_row_brings_every_header_row_but_not_the_first_groups_title():
    builder = DocumentBuilder()
    top = [["", "Years ended", ""], ["", "2019", "2018"], ["Revenues", "", ""]]
    builder.table([*top, *([f"Item{number}", "1", "2"] for number in range(200))], header_rows=3)
    header = "|  | Years ended |  |\n| --- | --- | --- |\n|  | 2019 | 2018 |"
    assert quotes_of(builder.build(), "Item150") == [header, "| Item150 | 1 | 2 |"]


def test_header_rows_that_are_written_as_one_bring_no_row_of_data():
    top = "<tr><th rowspan=2>Item<th colspan=2>Year<tr><th>2019<th>2018"
    rows = "".join(f"<tr><td>Item{number}<td>1<td>2" for number in range(200))
    document = convert(ConvertInput(f"<table>{top}{rows}</table>".encode(), "text/html"))
    header = "| Item | Year / 2019 | Year / 2018 |\n| --- | --- | --- |"
    assert quotes_of(document, "Item150") == [header, "| Item150 | 1 | 2 |"]


def test_a_small_table_and_a_long_row_come_whole():
    table = "| Animal | Food |\n|---|---|\n| Otter | Fish |\n| Panda | Bamboo |"
    assert quotes(table, "otter") == [table]
    row = f"| Koala | {'leaves, ' * 150}eucalyptus |"
    assert quotes(f"{table}\n{row}", "eucalyptus") == ["| Animal | Food |\n|---|---|", row]


def test_a_passage_has_one_page_and_one_heading_path():
    text = "<!-- page 1 -->\n# A\n## B\nOtters swim.\n<!-- page 2 -->\nOtters dive.\n## C\nOtters sleep.\n"
    assert [
        (found.headings, found.page) for found in passages(text, "otter") if "Otters" in text[found.start : found.end]
    ] == [
        (("A", "B"), 1),
        (("A", "B"), 2),
        (("A", "C"), 2),
    ]


def test_neighbouring_sentences_are_one_passage_and_far_text_is_left_out():
    paragraph = "Otters live along the rivers of Europe. They eat about a kilogram of fish a day."
    [quote] = quotes(f"{FILLER}{paragraph}\n\n{FILLER}", "What do otters eat?")
    assert paragraph in quote
    assert len(quote) < 400


def test_link_targets_do_not_match_but_their_text_does():
    text = "Read [the guide](https://x.test/otters_(animal)) first.\n\n[ref]: https://x.test/otters\n"
    assert quotes(text, "otters") == []
    assert "[the guide](https://x.test/otters_(animal))" in quotes(text, "guide")[0]


@pytest.mark.parametrize(
    ("query", "wanted", "decoy"),
    [
        ("max retries", "Set maxRetries to three.", "The max is unknown."),
        ("maxRetries", r"Set max\_retries to three.", "Retries have a max."),
        ("xmlhttprequest", "Use XMLHttpRequest here.", "Use XML here."),
        ("http server", "Start an HTTPServer now.", "Start a server now."),
        ("os.path.join", "Call os.path.join on it.", "Join the path of the os."),
        ("C++", "It is written in C++ now.", "It is written in C now."),
        ("C#", "It is written in C# now.", "It is written in C++ now."),
        ("3.11", "It needs version 3.11 now.", "It needs version 11.3 now."),
        ("connections failing", "The connection failed.", "The weather failed."),
        ("auth", "Authentication is needed.", "Nothing is needed."),
        ("Verbindungen", "Die Verbindung steht.", "Die Leitung steht."),
        ("книги", "Он читает книгу.", "Он читает газету."),
        ("cafe zurich lodz", "A CAFÉ in Zu\u0308rich or Łódź.", "A bar in Bern."),
        ("STRASSE", "Die Straße ist lang.", "Der Weg ist lang."),
        ("किताब", "यह किताब है।", "यह कितना है।"),
        ("WHO", "The WHO said so.", "The man said so."),
        ("to be", "To be or not.", "Words fail."),
        ("如何配置代理", "代理服务器的配置方法如下。", "现代管理需要配合与布置。"),
        ("猫", "我家的猫很可爱。", "我家的狗很可爱。"),
        ("東京の天気", "明日の東京は天気が良い。", "京都の東は気温が高い。"),
        ("ｻｰﾊﾞｰ", "サーバーを再起動します。", "バナナを食べます。"),
        ("데이터베이스 연결", "데이터베이스에 연결합니다.", "오늘은 날씨가 좋습니다."),
        ("ภาษาไทย", "ฉันเรียนภาษาไทยทุกวัน", "วันนี้อากาศดี"),
        ("what does $! mean", "Then $! is the job.", "Then $@ is the list."),
        ("what does -X do", "Use -X for that.", "Use -x for that."),
        ("delete a folder", "It removes the directory.", "It renames the directory."),
        ("how many retries", "It retries up to 12 times.", "It retries some more times."),
        ("?.", "Write a?.b for that.", "Write a.b for that."),
        ("🦦", "An 🦦 swims.", "A fish swims."),
    ],
)
def test_what_a_query_finds_first(query, wanted, decoy):
    text = f"{decoy}\n\n{FILLER}{wanted}\n\n{FILLER}{decoy}"
    assert quotes(text, query, utf16_length(wanted)) == [wanted]


@pytest.mark.parametrize("query", ["zebra", "what is the zebra", "quantum", "量子力学", "", "  ", "%%"])
def test_no_match_is_empty(query):
    assert quotes(f"{FILLER}What is the quantity? 学生的力量。", query) == []


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (json.dumps([{"id": at, "name": f"user{at}"} for at in range(3000)], separators=",:"), '"name":"user2345"'),
        ("\n".join(f"12:00 INFO served user{at} in 3 ms" for at in range(3000)), "12:00 INFO served user2345 in 3 ms"),
        ("".join(f"def user{at}():\n    return {at}\n" for at in range(3000)), "def user2345():\n    return 2345"),
    ],
    ids=["minified", "log", "source"],
)
def test_a_text_without_paragraphs(text, wanted):
    assert any(wanted in quote for quote in quotes(text, "user2345", 500))


def test_a_limit_below_a_sentence_gives_the_words_around_the_match():
    text = "Many long words come first in this sentence and then an otter appears before many more words do."
    assert quotes(text, "the otter", 1) == ["o"]
    assert quotes(text, "the otter", 5) == ["otter"]
    assert quotes(text, "the otter", 21) == ["then an otter appears"]
    assert all("otter" in quotes(text, "otter", limit)[0] for limit in range(5, 120))
    assert all("otter" in quotes("😀" * 30 + " otter", "otter", limit)[0] for limit in range(5, 70))


def test_every_matching_text_gets_a_share_and_the_best_gets_most():
    texts = [
        "Otters are mentioned in passing in this line.\n\n" * 200,
        FILLER,
        "Sea otters crack shellfish open with stones.\n\n" * 200,
        "One otter.",
    ]
    found = passages_across([(build_index(parse(text)), text) for text in texts], "otters crack shellfish", 2000)[0]
    weak, none, strong, short = (sum(passage.end - passage.start for passage in each) for each in found)
    assert strong > weak > 200
    assert (none, short) == (0, len("One otter."))
    assert 1900 < weak + strong + short <= 2000


def test_weight_is_near_the_real_size():
    index = build_index(parse(api_docs("{method}")))
    assert index.weight == pytest.approx(len(pickle.dumps(index)), rel=0.2)


@pytest.mark.parametrize(("limit", "least"), [(1000, 0.82), (4000, 0.95)])
def test_hit_rate(limit, least):
    assert hit_rate(portside, load_documents(corpus("questions")), limit) >= least


PIECES = [
    "\n",
    "\n\n",
    "\r\n",
    "\r",
    " ",
    "    ",
    "# ",
    "```",
    "---",
    "|a|b|\n|-|-|\n",
    "|",
    "<!-- page 1 -->",
    ". ",
    ":",
]
PIECES += ["- ", "[a](b)", "otter", "seaOtter", "😀", "𠮷", "猫。", "\ud800", "word " * 130]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=8), max_size=30).map("".join)
LIMITS = st.integers(1, 60) | st.integers(1, 3000)


@seed(6)
@settings(deadline=None, database=None, max_examples=300)
@given(st.lists(TEXTS, max_size=3), TEXTS, LIMITS)
def test_passages_are_ordered_ranges_within_the_limit(texts, query, limit):
    total = 0
    for text, found in zip(
        texts, passages_across([(build_index(parse(text)), text) for text in texts], query, limit)[0], strict=True
    ):
        assert all(0 <= passage.start < passage.end <= len(text) for passage in found)
        assert all(first.end <= second.start for first, second in pairwise(found))
        total += sum(utf16_length(text[passage.start : passage.end]) for passage in found)
    assert total <= limit


@seed(6)
@settings(deadline=None, database=None, max_examples=300)
@given(TEXTS, TEXTS, LIMITS)
def test_a_word_of_the_text_is_found_under_any_limit(before, after, limit):
    found = quotes(f"{before}\n zebra \n{after}", "zebra", limit)
    assert any("zebra"[:limit] in quote for quote in found)


@pytest.mark.parametrize("label", ["**Can I get a refund?**", "Can I get a refund?", "**Refund**", "For a refund:"])
@pytest.mark.parametrize("answer", ["Yes, within thirty days. Keep the receipt.", "- Write to us\n- Send it back"])
def test_a_question_a_term_or_a_lead_in_comes_with_what_follows(label, answer):
    wanted = f"{label}\n\n{answer}"
    assert quotes(f"{FILLER}{wanted}\n\n{FILLER}", "refund", len(wanted)) == [wanted]


def test_a_short_example_beside_the_best_match_is_never_cut():
    example = code("moor", lines=8)
    text = f"{FILLER}To moor a barge, moor it bow first.\n\n{FILLER}Here is how to moor:\n\n{example}\n\n{FILLER}"
    for limit in range(60, 500, 20):
        quoted = "".join(quotes(text, "moor a barge", limit))
        assert example in quoted or "step0" not in quoted, limit
    assert example in quoted
