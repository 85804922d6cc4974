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
    r"|выйти|退出(?:登录)?|注销|登出|ログアウト|로그아웃)(?:\W*\(.{1,60}\)|\W+\S+@\S+)?\W*",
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
_MARGINS = "nav, header, footer, aside"
_NOT_CONTENT = "a, label, button, select, noscript"
_CONTROLS = "a, button, input[type=submit]"
_TEXT_FIELD = "input:is(:not([type]), [type=text i], [type=email i], [type=tel i])"
_ACCOUNT = re.compile(r"user|mail|login|account|identifier", re.IGNORECASE)
_MIN_TITLE_SPACES = 3
# A page with more text than this is content, even with a sign-in form beside it.
_MAX_CONTENT_CHARS = 400
# The same, for a form in the page's header or sidebar.
_MAX_HEADING_CHARS = 30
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


def asks_for_sign_in_page(url: str, configured: str) -> bool:
    """By the path's last segment, since /src/auth/token.go is a page like any other."""
    parts = urlsplit(url)
    last = parts._replace(path="/".join(["", *parts.path.rstrip("/").split("/")[-1:]])).geturl()
    is_configured = parts.path.rstrip("/") == urlsplit(configured).path.rstrip("/")
    return is_sign_in_url(url if is_configured or parts.path.endswith("/new") else last, configured)


def detect(body: bytes, content_type: str, status_code: int, is_at_sign_in_url: bool) -> SignedOut | None:
    """It parses the page, so call it in a worker."""
    import turbohtml

    from portside.convert.decoding import decoded
    from portside.convert.html.dom import attr, discard, words

    if status_code >= HTTPStatus.INTERNAL_SERVER_ERROR:
        return None
    tree = turbohtml.parse(decoded(body, content_type, is_page=True).text, positions=False)
    if not (page := tree.select_one("body")):
        return None

    def has_control(label: re.Pattern[str]) -> bool:
        return any(label.fullmatch(words(each) or attr(each, "value")) for each in page.select(_CONTROLS))

    def has_one_password() -> bool:
        """A form with several makes or changes one."""
        return any(len(form.select("input[type=password i]")) == 1 for form in (page, *page.select("form")))

    offers_sign_in, has_hidden_sign_out = has_control(SIGN_IN), has_control(SIGN_OUT)
    for element in page.select(_HIDDEN):
        discard(element)
    has_name = page.select_one(_TEXT_FIELD) is not None
    has_form = has_one_password() and (has_name or offers_sign_in)
    # "Sign out" may be in a closed menu, or in markup that visitors get too.
    if has_control(SIGN_OUT) or (has_hidden_sign_out and not (is_at_sign_in_url or (has_form and offers_sign_in))):
        return None
    asks_for_name = any(_ACCOUNT.search(attr(each, "type") + attr(each, "name")) for each in page.select(_TEXT_FIELD))
    asks = offers_sign_in and _ASKS_TO_SIGN_IN.search(words(page))
    for element in page.select(_MARGINS):
        discard(element)
    is_form_in_margin = has_form and not has_one_password()
    for element in page.select(_NOT_CONTENT):
        # A link of several words is a title, as in a list of topics.
        if not (attr(element, "href") and words(element).count(" ") >= _MIN_TITLE_SPACES):
            discard(element)
    length = len(words(page))
    is_refused = status_code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
    if (
        (has_form and (is_refused or length <= (_MAX_HEADING_CHARS if is_form_in_margin else _MAX_CONTENT_CHARS)))
        or (is_at_sign_in_url and (has_form or asks_for_name))
        or (length <= _MAX_CONTENT_CHARS and (is_at_sign_in_url or asks))
    ):
        return SignedOut.SIGN_IN_PAGE
    is_error = is_refused or status_code == HTTPStatus.NOT_FOUND
    if status_code == HTTPStatus.UNAUTHORIZED or (is_error and offers_sign_in):
        return SignedOut.DENIED
    return None
