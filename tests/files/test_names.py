import unicodedata
from pathlib import PurePosixPath, PureWindowsPath

import pytest
from httpx2 import URL
from hypothesis import given, settings
from hypothesis import strategies as st

from portside.api.errors import NotAllowedError
from portside.files.extensions import with_true_extension
from portside.files.names import name_from_reply, parse_name

PIECES = ["..", ".", "/", "\\", ":", " ", "C:", "CON", "nul", "lpt1", ".tar", ".exe", "\0", "\u202e", "\ud800", "%2f"]
PIECES += ["潮" * 70, "a" * 119, " " * 130, "\u200b", "-", "~", '"', ";", "'", "*"]
HOSTILE = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=8).map("".join)
DEVICES = {"CON", "PRN", "AUX", "NUL", *(f"{kind}{n}" for kind in ("COM", "LPT") for n in range(10))}
NOWHERE = URL("http://a.test/")


@settings(max_examples=1500)
@given(HOSTILE, st.sampled_from([None, "filename=", "filename*=", "filename*=utf-8''"]), st.sampled_from([0, 12]))
def test_no_name_leaves_its_folder(text, parameter, copy):
    asked = None if parameter else parse_name(text)
    try:
        name, _ = with_true_extension(
            asked or name_from_reply(f"attachment; {parameter}{text}", NOWHERE, NOWHERE), b"\1\2", ""
        )
    except NotAllowedError:
        return
    filename = name.filename(copy)
    for folder in (PurePosixPath("/in/here"), PureWindowsPath("D:/in/here")):
        assert ((folder / filename).parent, (folder / filename).name) == (folder, filename)
    assert len(filename.encode()) <= 255
    assert filename[0] not in ". -" and filename[-1] not in ". "
    assert not any(char in '<>:"|?*' or unicodedata.category(char).startswith("C") for char in filename)
    assert filename.partition(".")[0].strip().upper() not in DEVICES
    assert not filename.lower().endswith(".exe")


@pytest.mark.parametrize(
    ("text", "filename"),
    [
        ("../../a.txt", "a.txt"),
        ("C:\\Users\\a.txt", "a.txt"),
        ("a.txt. . ", "a.txt"),
        ("Con.txt", "_Con.txt"),
        ("nul.tar.gz", "_nul.tar.gz"),
        ("a\u202e\tb?.txt", "a b_.txt"),
        (".txt", "download.txt"),
        ("--force.txt", "force.txt"),
        ("a" * 300 + ".txt", "a" * 120 + ".txt"),
        ("a" * 300 + ".tar.gz", "a" * 116 + ".tar.gz"),
        ("潮" * 120 + ".txt", "潮" * 66 + ".txt"),
    ],
)
def test_a_name_is_made_safe(text, filename):
    assert parse_name(text).filename() == filename


@pytest.mark.parametrize(
    ("disposition", "final_path", "name"),
    [
        ('attachment; filename="a; b.pdf"', "/x", ("a; b", "pdf")),
        ("attachment; filename*=UTF-8''%E6%BD%AE.pdf; filename=plain.pdf", "/x", ("潮", "pdf")),
        ("attachment; FILENAME=%E6%BD%AE.pdf", "/x", ("潮", "pdf")),
        ('attachment; filename="潮.pdf"', "/x", ("潮", "pdf")),
        ('attachment; filename=".."', "/my%20file.csv?v=1.zip", ("my file", "csv")),
        ("inline", "/9f86d081", ("first", "zip")),
        ("", "/get.php?id=4", ("first", "zip")),
    ],
)
def test_the_name_in_a_reply(disposition, final_path, name):
    assert name_from_reply(disposition, NOWHERE.join(final_path), NOWHERE.join("/first.zip")) == name
