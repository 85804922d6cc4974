"""What counts as a secret, and the forms in which one is found."""

import base64
import json
from html import escape
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from portside.logins import secrets
from portside.logins.masking import Masker
from portside.settings.logins import Login

PASSWORD = 'Tide&"Time" 9/é*'
TOKEN = "k3y_0f-the-harbour-77-x9Qz"
JWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhZGEifQ.c2lnbmF0dXJl"
MASKER = Masker(frozenset([PASSWORD, TOKEN, "4711", "90210777"]))
ENCODINGS = [
    str,
    str.upper,
    escape,
    quote,
    quote_plus,
    lambda text: quote(quote(text, safe=""), safe=""),
    lambda text: escape(escape(text)),
    lambda text: json.dumps(text)[1:-1],
    lambda text: json.dumps(json.dumps(text))[3:-3],
    lambda text: json.dumps(escape(text))[1:-1].replace("&", "\\u0026"),
    lambda text: "".join(f"&#{ord(letter)};" for letter in text),
    lambda text: text.encode().hex(),
    lambda text: base64.b64encode(text.encode()).decode().rstrip("="),
]


@pytest.mark.parametrize("encode", ENCODINGS)
@pytest.mark.parametrize("secret", [PASSWORD, TOKEN])
def test_an_encoded_secret_is_masked_and_nothing_else(secret, encode):
    before, after = "İ &amp; 100%25 <b>so</b> (", ") and \\u00e9 more"
    assert (
        MASKER.mask_text(before + encode(secret) + after) == before + "[secret]".ljust(len(encode(secret)), "*") + after
    )


@given(st.text(st.characters(min_codepoint=33, max_codepoint=0x17F, categories="LNPS"), min_size=8, max_size=40))
def test_any_password_is_found_escaped(secret):
    for encode in (str, escape, lambda text: quote(text, safe=""), json.dumps):
        text = f"Yours is {encode(secret)} now"
        masked = Masker(frozenset([secret])).mask_text(text)
        assert (len(masked), encode(secret) in masked) == (len(text), False)


@pytest.mark.parametrize(
    "text",
    [
        "k3y\\_0f-**the-harbour**-77-x9Qz",
        'k3y_0f-<span class="hit">the</span>-harbour-77-x9Qz',
        "k3y_0f-[the-harbour](https://a.example/b)-77-x9Qz",
        "`k3y_0f`-the-har\u200bbour-77-x9Qz",
        "k3y_0f-the-\nharbour-77-x9Qz",
        "| k3y_0f-the- | harbour-77-x9Qz |",
        "k3y_0f-the-harbour-7…",
        base64.b64encode(f"ada:{TOKEN}".encode()).decode(),
    ],
)
def test_a_secret_is_found_when_split_or_shortened(text):
    masked = MASKER.mask_text(text)
    assert len(masked) == len(text)
    assert [part for part in ("k3y", "bour", "x9Qz", "aGFyYm91", "hcmJvdX", "YXJib3Vy") if part in masked] == []


def test_a_secret_that_spans_two_fields_is_masked_in_both():
    assert MASKER.mask({"row": ["k3y_0f-the-", "harbour-77-x9Qz", "dry"]}) == {"row": ["[secret]***", "*" * 15, "dry"]}


def test_an_echoed_guess_does_not_show_where_it_goes_wrong():
    assert MASKER.mask_text(f"{TOKEN[:20]}AA.") == MASKER.mask_text(f"{TOKEN[:21]}A.")


def test_short_secrets_and_numbers_are_whole_words():
    assert MASKER.mask_text("pin 4711, 147112, 5902107770 and 90210777") == "pin ****, 147112, 5902107770 and [secret]"


def test_only_credentials_among_the_headers_are_secrets():
    headers = {
        "X-GitHub-Api-Version": "2022-11-28",
        "X-Account-Id": "100200",
        "Accept": "application/vnd.github+json",
        "X-Session-Id": "abcdef",
        "X-Gate": "opensesame",
        "Authorization": "Basic " + base64.b64encode(b"ada:low water").decode(),
        "Cookie": "lang=en-GB; sid=s3ss10n",
    }
    found = set(secrets.stored_secrets(Login(headers=headers, totp_secret="jbsw y3dp ehpk 3pxp")))
    assert found - {""} == {
        *("abcdef", "opensesame", "YWRhOmxvdyB3YXRlcg==", "YWRhOmxvdyB3YXRlcg", "low water", "s3ss10n"),
        *("jbsw y3dp ehpk 3pxp", "JBSWY3DPEHPK3PXP"),
    }


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("i_like_gitea", "9f86d081884c7d65", ["9f86d081884c7d65"]),
        ("PHPSESSID", "abcdefgh", ["abcdefgh"]),
        ("t", JWT, [JWT]),
        ("lang", "en-US", []),
        ("theme", "solarized-dark-2024", []),
        ("redirect_to", "/ada/private-2024-notes", []),
        ("lastProjectId", "3f2c1e9a-77b1-4c0e-9d55-0a1b2c3d4e5f", []),
        ("auth_method", "password", []),
        ("auth_role", "editor", []),
        ("sid", "/k3Jd9Qx7LmP2vRt8YwZa1Bc5", ["/k3Jd9Qx7LmP2vRt8YwZa1Bc5"]),
        ("", {"key": "9f86d081884c7d659a2f"}, ["9f86d081884c7d659a2f"]),
        ("store", {"token": "aaa-bbb", "record": {"id": "a1b2c3d4e5f6g7h", "author": "Ada-Byron"}}, ["aaa-bbb"]),
        ("", {"tokens": {"access": "first-1", "refresh": "second"}, "token_type": "Bearer"}, ["first-1", "second"]),
        ("cache", [{"key": "HARBOUR-1234", "sha": "9f86d081884c7d659a2f"}], []),
    ],
)
def test_only_credentials_among_cookies_and_storage_are_secrets(name, value, expected):
    assert list(secrets.in_value(name, value if isinstance(value, str) else json.dumps(value))) == expected


def test_a_value_labelled_as_a_token_is_masked():
    kept = {"nextPageToken": "CgoKCDEyMzQ1Njc4OTAxMjM0NQ", "token": "NASDAQ100", "id_token": "YOUR_ID_TOKEN"}
    masked = Masker(finds_tokens=True).mask_text(json.dumps({"accessToken": "abc.def-123", **kept}))
    assert json.loads(masked) == {"accessToken": "[secret]***", **kept}
