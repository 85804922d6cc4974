import subprocess
import time
from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageOps
from pypdf import PdfReader

from portside.convert.input import Ocr
from portside.convert.ocr import locate, recogniser
from portside.convert.ocr.layout import correct_digits
from portside.convert.ocr.preprocess import INKED, connected_components
from portside.convert.ocr.recogniser import Recogniser
from portside.convert.ocr.tesseract import OcrWord
from portside.convert.pdf.geometry import union
from tests.support.documents import converted, drawn_pdf, saved, text_at
from tests.support.scans import file_of, in_chinese, require_tesseract, scanned
from tests.support.service import LOOPBACK_ONLY, Service

LINES = ["The harbour reopened on Tuesday after the storm,", "and forty boats left before dawn with the tide."]
STORY = " ".join(LINES)
CHINESE = ["港口在风暴过后重新开放，四十艘渔船在天亮以前出发。", "今年的货物运输量比去年增加了百分之十二。"]


def column(x, y, lines):
    return "".join(text_at(x, y - 14 * n, line) for n, line in enumerate(lines))


def slip(*lines):
    return scanned(column(72, 750, lines or LINES), height=100)


def long_scan(count):
    return file_of("PDF", *(slip(f"This is sheet number {n} of the log.") for n in range(1, count + 1)))


@pytest.fixture(autouse=True)
def _tesseract():
    require_tesseract()


def test_a_scan_has_headings_columns_lists_and_tables():
    left = [
        "The harbour reopened on Tuesday after",
        "the storm, and forty boats left the quay",
        "before dawn, while the pilots waited for",
    ]
    left += ["the tide to turn and the wind to settle", "so that they could bring the ferries in."]
    right = [
        "Cargo rose in every month of the year",
        "although the northern crane stood idle",
        "for repairs during most of the summer",
    ]
    right += ["and the channel had to be dredged twice", "before the largest ships could use it."]
    rows = [("Port", "Ships", "Tonnes"), ("Leith", "7", "1,250.5"), ("Dover", "12", "980.0"), ("Hull", "3", "77.4")]
    page = text_at(72, 740, "Harbour report", 26, "Bold") + column(72, 700, left) + column(300, 700, right)
    page += column(72, 595, ["• Mend the crane", "• Dredge the channel"])
    for n, row in enumerate(rows):
        for x, cell in zip((72, 172, 272), row, strict=True):
            page += f"{x} {540 - 20 * n} 100 20 re S " + text_at(x + 8, 546 - 20 * n, cell)
    document = converted(file_of("PDF", scanned(page, height=340)))
    table = [f"| {' | '.join(row)} |" for row in (rows[0], ["---"] * 3, *rows[1:])]
    assert document.text.split("\n\n") == [
        "<!-- page 1 -->",
        "# Harbour report",
        " ".join(left),
        " ".join(right),
        "- Mend the crane\n- Dredge the channel",
        "\n".join(table),
    ]
    assert ["recognition (OCR, eng)" in doubt for doubt in document.notices.uncertainty] == [True]
    assert (document.notices.warnings, document.notices.truncated, document.notices.is_incomplete) == ((), False, False)


@pytest.mark.parametrize(("kind", "turn"), [("PNG", 0), ("JPEG", 90), ("TIFF", 180), ("WEBP", 270)])
def test_a_picture_is_read_whichever_way_up_it_is(kind, turn):
    assert converted(file_of(kind, slip().rotate(turn, expand=True))).text == STORY


def test_light_text_on_a_dark_ground_and_a_shadow():
    assert converted(file_of("PNG", ImageOps.invert(slip()))).text == STORY
    shadow = Image.linear_gradient("L").rotate(90).resize(slip().size).point(lambda level: level // 2)
    assert converted(file_of("JPEG", Image.composite(Image.new("L", shadow.size), slip(), shadow))).text == STORY


def test_chinese_is_noticed_and_gets_no_spaces():
    require_tesseract("chi_sim")
    body = file_of("JPEG", in_chinese(*CHINESE))
    document = converted(body)
    assert "港口在风暴过后重新开放" in document.text
    assert CHINESE[1][:-1] in document.text
    assert "chi_sim" in document.notices.uncertainty[0]
    in_english = converted(body, ocr=Ocr(languages=("eng", "tlh")))
    assert "Page 1 is recognised badly" in in_english.notices.uncertainty[-1]
    assert "lacks tlh" in in_english.notices.warnings[-1]


def test_languages_are_suggested_by_the_system_and_by_common_words():
    assert recogniser.languages_of_system({"LANG": "zh_TW.UTF-8"}) == ["chi_tra"]
    assert recogniser.languages_of_system({"LC_ALL": "de_AT", "LANG": "fr_FR"}) == ["deu"]
    assert recogniser.language_of_words(["Der", "Hafen", "ist", "nicht", "offen"]) == "deu"
    assert recogniser.language_of_words(STORY.split()) == "eng"


def test_only_pages_without_text_are_recognised_and_a_stamp_is_no_text():
    stamp = "Downloaded from the county library on 3 March 2024 by a reader"
    writer = drawn_pdf(text_at(72, 600, "Typed"), text_at(20, 4, stamp, 7))
    [scan] = PdfReader(BytesIO(file_of("PDF", scanned(column(72, 700, LINES))))).pages
    writer.pages[1].merge_page(scan, over=False)
    document = converted(saved(writer.write))
    assert document.text.startswith(f"<!-- page 1 -->\n\nTyped\n\n<!-- page 2 -->\n\n{STORY}")
    assert stamp in document.text
    assert document.notices.uncertainty[0].startswith("Page 2 is scanned")


def test_lone_figures_and_dashes_in_a_table_are_read():
    rows = [("Substance", "Air", "Water"), *((name, "-", "1") for name in ("Aldrin", "Endrin", "Lindane", "Mirex"))]
    page = "".join(
        f"{x} {740 - 16 * n} 90 16 re S " + text_at(x + 20, 744 - 16 * n, cell, 10)
        for n, row in enumerate(rows)
        for x, cell in zip((72, 162, 252), row, strict=True)
    )
    lines = converted(file_of("JPEG", scanned(page, height=140))).text.splitlines()
    assert lines[2:] == [f"| {' | '.join(row)} |" for row in rows[1:]]


@pytest.mark.parametrize(
    ("printed", "read"), [("7.4", "74"), ("1,250.5", "12505"), ("74", "74"), ("0", "o"), ("O", "O")]
)
def test_the_ink_settles_a_lost_point_and_a_zero(printed, read):
    ink = 255 - np.asarray(scanned(text_at(72, 750, printed, 12), skew=0, height=100))
    word = OcrWord(read, union(connected_components(ink > INKED)), 90)
    assert correct_digits(word, ink).text == printed


def test_a_picture_without_text_points_to_its_image():
    document = converted(file_of("PNG", Image.radial_gradient("L")))
    assert (document.text, document.notices.uncertainty) == ("", ())
    assert 'format: "image"' in document.notices.warnings[0]


def test_the_deadline_cuts_a_scan_after_its_last_whole_page(monkeypatch):
    def read_once(recogniser, picture):
        reading = read(recogniser, picture)
        recogniser.tesseract.deadline = time.time()
        return reading

    read = Recogniser.read
    monkeypatch.setattr(Recogniser, "read", read_once)
    document = converted(long_scan(3))
    assert document.text == "<!-- page 1 -->\n\nThis is sheet number 1 of the log."
    assert document.notices.cut.startswith("The text was truncated after page 1 of 3, when the time ran out")
    assert (document.notices.is_incomplete, document.notices.unread_pages) == (True, (2, 3))


def test_pages_reads_later_pages_without_the_earlier_ones(service, origin):
    url = origin.serve("/", long_scan(4), "application/pdf")
    third = service.call("fetch", url=url, pages="3")
    assert "number 3" in third["content"]
    assert third["uncertainty"][0].startswith("Page 3 is scanned")
    assert service.call("fetch", url=url, pages="3")["cached"]
    assert "lacks the scanned pages 1-2, 4" in str(service.call("fetch", cacheId=third["cacheId"], query="log"))
    fourth = service.call("fetch", cacheId=third["cacheId"], pages="4")
    assert ("number 4" in fourth["content"], fourth["uncertainty"][0][:9]) == (True, "Page 4 is")
    whole = service.call("fetch", url=url, timeoutMs=120_000)
    assert (whole["content"].count("sheet number"), whole["truncated"]) == (4, False)


def test_without_tesseract_the_warning_and_doctor_give_the_command(origin, tmp_path):
    with Service(LOOPBACK_ONLY | {"PATH": str(tmp_path)}) as service:
        entry = service.call("fetch", url=origin.serve("/", long_scan(2), "application/pdf"))
        [check] = [each for each in service.call("doctor")["checks"] if each["name"] == "ocr"]
    assert entry["warnings"][0].startswith("Pages 1-2 are scanned")
    assert locate.install_command() in entry["warnings"][0]
    assert (check["ok"], locate.install_command() in check["detail"]) == (True, True)


def test_doctor_names_the_languages_and_one_that_is_missing(service):
    def check(settings=None):
        return next(each for each in service.call("doctor", settings)["checks"] if each["name"] == "ocr")

    assert "eng" in check()["detail"]
    assert not check({"ocr": {"languages": ["tlh"]}})["ok"]


def test_a_setting_turns_it_off(monkeypatch):
    monkeypatch.delattr(subprocess, "run")
    document = converted(file_of("PNG", slip()), ocr=Ocr(enabled=False))
    assert (document.text, "ocr.enabled" in document.notices.warnings[0]) == ("", True)


@pytest.mark.parametrize(
    ("release", "program"),
    [({"ID": "ubuntu", "ID_LIKE": "debian"}, "apt-get"), ({"ID": "fedora"}, "dnf"), ({"ID": "other"}, "conda")],
)
def test_the_install_command_fits_the_system(monkeypatch, release, program):
    monkeypatch.setattr(locate.sys, "platform", "linux")
    monkeypatch.setattr(locate.platform, "freedesktop_os_release", lambda: release)
    assert program in locate.install_command()
