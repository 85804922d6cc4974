"""Tells when a response is a site's sign-in page, in place of the page that was asked for."""

import re
from enum import Enum, auto
from http import HTTPStatus
from urllib.parse import parse_qsl, urlsplit

# Each must match a control's whole label.
SIGN_IN = re.compile(
    r"\W*(?:(?:sign|log)[ -]?(?:in|on)|anmelden|einloggen|se connecter|connexion|iniciar sesión|entrar|accedi|inloggen"
    r"|войти|登\s*[录入]|ログイン|로그인)\W*",
    re.IGNORECASE,
)
SIGN_OUT = re.compile(
    r"\W*(?:(?:sign|log)[ -]?(?:out|off)|abmelden|ausloggen|(?:se )?déconne\w+|cerrar sesión|sair|esci|uitloggen"
    r"|выйти|退出(?:登录)?|注销|登出|ログアウト|로그아웃)\W*",
    re.IGNORECASE,
)
_SIGN_IN_URL = re.compile(
    r"(?:[/_]|(?:do|action)=|Special:User)(?:(?:wp-)?log[-_]?[io]n|sign[-_]?in|sso|saml2?|authorize|auth|sessions?/new)"
    r"(?![\w-])",
    re.IGNORECASE,
)
_ASKS_TO_SIGN_IN = re.compile(
    r"(?:please|must|need to|have to)(?: be)? (?:sign|log)(?:n?ed|ged)?[ -]?in\b|(?:sign|log)[ -]?in (?:is )?required"
    r"|(?:sign|log)[ -]?in to (?:view|see|continue)|请先?登录",
    re.IGNORECASE,
)
_HIDDEN = "script, style, template, [hidden], dialog:not([open]), .modal, [style*='y:none'], [style*='display: none']"
_NOT_CONTENT = "nav, header, footer, aside, a, label, button, select, noscript"
# A page with more text than this is content, even with a sign-in form beside it.
_MAX_CONTENT_CHARS = 400
MAX_BYTES = 2 * 1024 * 1024


class SignedOut(Enum):
    SIGN_IN_PAGE = auto()
    # An error to a visitor who is not signed in. Some sites answer 404 for a private page.
    DENIED = auto()
    # HTTP Basic, to a login that has a password.
    CHALLENGED = auto()


def by_hand(name: str) -> str:
    return f'To sign in by hand, a person can run "portside login {name}".'


def not_retried(name: str) -> str:
    return (
        f"So that the account is not locked, it is not tried again until logins.{name} is changed, or tested in the "
        "console."
    )


def is_sign_in_url(url: str, configured: str) -> bool:
    """`configured` is the login's `url`. A site's front page may be the sign-in page only until one has signed in."""
    parts, known = urlsplit(url), urlsplit(configured)
    is_same_page = (parts.netloc, parts.path.rstrip("/")) == (known.netloc, known.path.rstrip("/"))
    if is_same_page and (known.path.strip("/") or known.query):
        return set(parse_qsl(known.query)) <= set(parse_qsl(parts.query))
    actions = "&".join(f"{key}={value}" for key, value in parse_qsl(parts.query) if "/" not in value)
    return bool(_SIGN_IN_URL.search(f"{parts.path}?{actions}#{parts.fragment}"))


def detect(body: bytes, content_type: str, status_code: int, is_at_sign_in_url: bool) -> SignedOut | None:
    """It parses the page, so call it in a worker."""
    import turbohtml

    from portside.convert.decoding import decoded
    from portside.convert.html.dom import attr, discard, words

    if status_code >= HTTPStatus.INTERNAL_SERVER_ERROR:
        return None
    tree = turbohtml.parse(decoded(body, content_type, is_page=True).text, positions=False)
    labels = [words(each) or attr(each, "value") for each in tree.select("a, button, input[type=submit]")]
    if any(map(SIGN_OUT.fullmatch, labels)) or not (page := tree.select_one("body")):
        return None
    for element in page.select(_HIDDEN):
        discard(element)
    offers_sign_in = any(map(SIGN_IN.fullmatch, labels))
    has_name = page.select_one("input:is(:not([type]), [type=text i], [type=email i], [type=tel i])") is not None
    has_form = len(page.select("input[type=password i]")) == 1 and (has_name or offers_sign_in)
    asks = offers_sign_in and _ASKS_TO_SIGN_IN.search(words(page))
    for element in page.select(_NOT_CONTENT):
        discard(element)
    is_short = len(words(page)) <= _MAX_CONTENT_CHARS
    is_refused = status_code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
    if (has_form and (is_refused or is_at_sign_in_url)) or (is_short and (has_form or is_at_sign_in_url or asks)):
        return SignedOut.SIGN_IN_PAGE
    is_error = is_refused or status_code == HTTPStatus.NOT_FOUND
    if status_code == HTTPStatus.UNAUTHORIZED or (is_error and offers_sign_in):
        return SignedOut.DENIED
    return None
