"""Tell when a page is not its content: a JavaScript shell, a bot wall, or a frame around another document."""

import re
from typing import Literal, NamedTuple

import turbohtml
from turbohtml import Element

from portside.convert.html.dom import attr, is_longer, names, outermost, size, words
from portside.convert.input import ConvertInput
from portside.urls import is_web, resolve

# A page that shows more than this is no obstacle, unless it has an unfilled part.
MAX_OBSTACLE_CHARS = 1500
# Such a page may show this much in all, and this much outside its menus, links and footer.
MAX_HALF_SHELL_CHARS, INTRODUCTION = 5000, 700
# Amounts of text, in characters. The less a page shows, the weaker the sign that makes it a shell.
FEW_LINES, ONE_LINE, FEW_WORDS = 200, 100, 50
# A shell may hide its text until a script runs: this much of it, and this many times what it shows.
MUCH_HIDDEN_CHARS, HIDDEN_PER_SHOWN = 300, 4
MAX_REDIRECT_DELAY_S, MAX_REDIRECT_CHARS = 1, 300
MAX_LATER_REDIRECT_S = 60
# A template has this many placeholders, and one in so many characters.
MIN_PLACEHOLDERS, CHARS_PER_PLACEHOLDER = 5, 500
MAX_FRAME_LABEL_CHARS = 40
MAX_WALL_PARAGRAPHS = 25
MAX_ANALYTICS_CHARS = 2000

_WALL_TITLE = re.compile(
    r"(?:just a moment|one moment,? please|one more step|attention required|(?:re|h)?captcha(?: challenge| required)?"
    r"|(?:human|bot|security|browser) (?:verification|check(?:point)?)"
    r"|verif(?:y|ying|ication)(?: required| you are human)?"
    r"|are you a (?:robot|human)|robot (?:check|or human)|pardon our interruption|ddos-guard|client challenge"
    r"|access to this page has been denied|checking your browser.*|making sure you.re not a bot"
    r"|vercel security checkpoint|.{0,6}(?:安全验证|人机验证|验证码|安全检查))[\s.…!?]*(?:[|–-] .{1,30})?",
    re.IGNORECASE,
)
_WALL_WORDS = re.compile(
    r"(?:verify|verifying|confirm|prove|sure) (?:that )?you(?: are|.re) (?:a human|human|not a (?:ro)?bot)"
    r"|checking (?:your browser|if the site connection)|enable javascript and cookies|unusual traffic from"
    r"|(?:complete|solve) (?:the|this) (?:following |security )?(?:challenge|captcha|check)|press (?:&|and) hold"
    r"|you have been blocked|think you were a bot|incapsula incident|enable js and disable any ad|reference #\d+\.\w+\."
    r"|characters you see|完成.{0,6}验证|拖动.{0,6}滑块|环境异常",
    re.IGNORECASE,
)
_WALL_PARTS = (
    "#challenge-form, #challenge-running, #challenge-error-text, #cf-wrapper, .cf-turnstile, .g-recaptcha, .h-captcha,"
    "[id*=captcha i], .captcha, [id*=turnstile],"
    "form[action*=captcha i], iframe[src*=captcha i], iframe[src*=_Incapsula_], #anubis_challenge"
)
_WALL_SCRIPT = re.compile(r"_cf_chl_opt|captcha-delivery\.com|_pxAppId|awsWafCookieDomainList|gokuProps")
_ORDINARY_FORM = "textarea:not([name*=captcha]), input[type=password], input[type=email]"
_MOUNT_POINTS = (
    "#root, #app, #__next, #__nuxt, #___gatsby, #svelte, #q-app, #react-root, #app-root, app-root, [data-reactroot],"
    "[ng-app], [ng-view], [ui-view], router-view, router-outlet"
)
_PARTS = ":is(div, section, ul, ol, table, tbody)[id], [aria-busy=true], .loading"
_CONTENT_ID = re.compile(r"(?:[\w-]*[-_])?(?:app|root|content|results|list|table)", re.IGNORECASE)
# A menu that a script fills in is no missing content.
_HOLDER_ID = re.compile(r"(?!.*(?:nav|menu)).*(?:content|main|app|root|results|view)", re.IGNORECASE)
# Scripts fill these on many a page that is whole without them.
_EXTRA = re.compile(
    r"(?<![a-z])ads?(?![a-z])|advert|banner|comment|cookie|consent|modal|toast|error|message|search|year|clock|map"
    r"|widget|player|gallery|form|share|related"
)
_LOOKED_UP = re.compile(r"""(?:getElementById\(\s*["']|\(\s*["']#)([\w-]+)""")
_WRITES = re.compile(r"innerHTML|insertAdjacent|\.append|replaceChildren|\.html\(|render\(")
_LOADING = re.compile(
    r"(?:(?:(?:loading|please wait|redirecting)(?: \w+){0,2}|正在加载|加载中|请稍[候后等]|読み込み中)[\s.…,，!]*){1,2}",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(r"\{\{[^{}]{1,80}\}\}")
_TEMPLATED = "#app, #root, [ng-app], [v-cloak], [ng-cloak]"
_DIRECTIVES = "[ng-if], [ng-repeat], [ng-show], [ng-controller], [v-if], [v-for], [v-show]"
# A wrapper around the content may have a class such as "with-footer".
_FRAME = (
    "nav, header, footer, a, :is([class*=footer i], [id*=footer i], [class*=cookie i], [id*=cookie i], [id*=consent i])"
    ":not(:has(main, article))"
)
_NEEDS_SCRIPT = re.compile(
    r"(?:enable|requires?|turn on|without|启用|开启) ?javascript"
    r"|javascript (?:is|must be|to be) (?:required|disabled|enabled)",
    re.IGNORECASE,
)
_ANALYTICS = re.compile(r"analytics|gtag|googletagmanager|dataLayer|plausible|matomo|_paq|hm\.baidu|beacon|umami")


class Obstacle(NamedTuple):
    kind: Literal["shell", "wall", "frame"]
    explanation: str
    target: str | None = None


_SHELL = Obstacle("shell", "This page is a JavaScript shell: its content appears only once a browser renders it.")


class RawSignals(NamedTuple):
    """What must be read before scripts are removed."""

    # The source of the inline scripts.
    scripts: str
    # Whether any script does more than count visitors.
    has_app_script: bool
    noscript: str
    has_challenge: bool
    refresh: tuple[float, str] | None


def read_signals(tree: turbohtml.Document, base_url: str) -> RawSignals:
    scripts = tree.select("script:not([type*=json])")
    sources = [script.text for script in scripts]
    addresses = (attr(script, "src") for script in scripts)
    return RawSignals(
        scripts="\n".join(sources),
        has_app_script=any(
            len(source) > MAX_ANALYTICS_CHARS or not _ANALYTICS.search(address + source)
            for address, source in zip(addresses, sources, strict=True)
        ),
        noscript=" ".join(fallback.text[:500] for fallback in tree.select("noscript")[:10]),
        has_challenge=len(tree.find_all("p", limit=MAX_WALL_PARAGRAPHS)) < MAX_WALL_PARAGRAPHS
        and bool(tree.select_one(_WALL_PARTS)),
        refresh=tree.meta_refresh(base_url) if tree.select_one("meta[http-equiv=refresh i][content*='=']") else None,
    )


def find_obstacle(
    body: Element, title: str | None, signals: RawSignals, source: ConvertInput, base_url: str, hidden_chars: int
) -> Obstacle | None:
    """`body` is the page with only its visible text left."""
    if source.status_code < 400 and signals.has_app_script and _is_template(body):
        return _SHELL
    if source.status_code in (404, 410) or (shown := size(body)) > MAX_HALF_SHELL_CHARS:
        return None
    if source.status_code < 400 and signals.has_app_script and _has_unfilled_part(body, shown, signals.scripts):
        return _SHELL
    if shown > MAX_OBSTACLE_CHARS:
        return None
    text = words(body)
    if _is_wall(body, title or "", f"{text} {signals.noscript}", signals, source.status_code):
        return Obstacle("wall", "This page is a bot check (a challenge or a captcha), not the content asked for.")
    if source.status_code >= 400:
        return None
    if signals.refresh and signals.refresh[0] <= MAX_REDIRECT_DELAY_S and len(text) < MAX_REDIRECT_CHARS:
        target = resolve(signals.refresh[1], base_url)
        if is_web(target) and (source.sets_cookie or target != resolve(source.url, "")):
            return Obstacle("frame", f"This page only redirects to {target}.", target)
    if (frame := _main_frame(body, text)) and is_web(target := resolve(attr(frame, "src"), base_url)):
        return Obstacle("frame", f"This page is only a frame around {target}.", target)
    if signals.has_app_script and _is_shell(body, text, signals, hidden_chars):
        return _SHELL
    return None


def later_redirect(body: Element, signals: RawSignals, url: str, base_url: str) -> tuple[str, ...]:
    """A short page that moves on after some seconds may be only a notice to wait. It may be the content, too."""
    if not signals.refresh or signals.refresh[0] > MAX_LATER_REDIRECT_S or is_longer(body, MAX_OBSTACLE_CHARS):
        return ()
    target = resolve(signals.refresh[1], base_url)
    notice = f"After {signals.refresh[0]:g} s this page redirects to {target}. If it is not the content, fetch that."
    return (notice,) * (is_web(target) and target != resolve(url, ""))


def _is_wall(body: Element, title: str, text: str, signals: RawSignals, status_code: int) -> bool:
    """Any one sign also shows on ordinary pages, so it takes two."""
    has_challenge = signals.has_challenge and not body.select_one(_ORDINARY_FORM)
    evidence = (
        _WALL_TITLE.fullmatch(title),
        _WALL_WORDS.search(text),
        has_challenge or _WALL_SCRIPT.search(signals.scripts),
        status_code in (202, 401, 403, 405, 429, 503),
    )
    return sum(map(bool, evidence)) >= 2


def _main_frame(body: Element, text: str) -> Element | None:
    if frames := body.select("frame[src]"):
        return body.select_one("frame[src]:is([name*=main i], [name*=content i], [name*=body i])") or frames[-1]
    frames = body.select("iframe[src]:not([width='0'], [width='1'], [height='0'], [height='1'])")
    if len(frames) != 1:
        return None
    fills_window = "100" in attr(frames[0], "height") or re.search(r"height:\s*100(?:%|vh)", attr(frames[0], "style"))
    return frames[0] if len(text) <= (FEW_LINES if fills_window else MAX_FRAME_LABEL_CHARS) else None


def _has_unfilled_part(body: Element, shown: int, scripts: str) -> bool:
    """Whether a heading and a few lines stand around an empty part of the content, which a script is to fill."""
    if shown - sum(map(size, outermost(body, _FRAME))) > INTRODUCTION:
        return False
    written = set(_LOOKED_UP.findall(scripts)) if _WRITES.search(scripts) else set()
    for part in body.select(f":is({_MOUNT_POINTS}, {_PARTS}):not(nav *, header *, footer *, aside *, form *)"):
        name, label = attr(part, "id"), words(part)
        if part.select_one("img, iframe, video, input") or (label and not _LOADING.fullmatch(label)):
            continue
        is_in_content = part.closest("main, article, [role=main]") is not None
        is_filled = name in written and (is_in_content or shown <= INTRODUCTION)
        is_awaited = is_in_content and (label or _CONTENT_ID.fullmatch(name))
        if part.matches(_MOUNT_POINTS) or ((is_filled or is_awaited) and not _EXTRA.search(names(part))):
            return True
    return False


def _is_template(body: Element) -> bool:
    """However long it is: until its script runs, a template shows every branch, such as warnings that do not apply."""
    if not body.select_one(_DIRECTIVES):
        return False
    in_code = sum(len(_PLACEHOLDER.findall(code.text)) for code in outermost(body, "pre, code"))
    return len(_PLACEHOLDER.findall(body.text)) - in_code >= max(MIN_PLACEHOLDERS, size(body) / CHARS_PER_PLACEHOLDER)


def _is_shell(body: Element, text: str, signals: RawSignals, hidden_chars: int) -> bool:
    if not text:
        return not body.select_one("img, video, audio") or bool(body.select_one(_MOUNT_POINTS))
    content = size(body) - sum(map(size, outermost(body, _FRAME)))
    if _PLACEHOLDER.search(text) and _PLACEHOLDER.search(" ".join(map(words, body.select(_TEMPLATED)))):
        return not body.select_one("pre, code")
    if content > FEW_LINES:
        return False
    if hidden_chars > max(MUCH_HIDDEN_CHARS, HIDDEN_PER_SHOWN * size(body)) or _NEEDS_SCRIPT.search(text):
        return True
    for holder in body.select("div, main, section, p, span, app-root, router-view, router-outlet")[:500]:
        label = words(holder)
        if _LOADING.fullmatch(label):
            return True
        if label or holder.select_one("img, iframe"):
            continue
        if holder.tag == "main" or holder.matches(_MOUNT_POINTS):
            return content < ONE_LINE or bool(_NEEDS_SCRIPT.search(signals.noscript))
        if content < FEW_WORDS and _HOLDER_ID.match(attr(holder, "id")[:50]):
            return True
    return content < FEW_WORDS and bool(_NEEDS_SCRIPT.search(signals.noscript))
