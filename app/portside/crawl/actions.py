"""Links that change something when they are followed, told by what they would do and not by a word in their name."""

import re
from urllib.parse import parse_qsl, unquote, urlsplit

_LEAVE = r"log ?(?:out|off)|sign ?(?:out|off)|unsubscribe|opt ?out|abmelden|ausloggen|d[eé]connexion|cerrar sesi[oó]n"
_VERB = (
    r"delete|del|remove|destroy|purge|erase|trash|clear|empty|discard|drop|revoke|deactivate|activate|disable|enable"
    r"|close|reopen|cancel|(?:un)?(?:ban|block|lock|suspend|archive|publish|follow|watch|star|like|mute|pin|assign)"
    r"|approve|reject|accept|decline|deny|confirm|merge|revert|restore|reset|refund|kick|leave|join|subscribe|toggle"
    r"|(?:up|down)?vote|flag|mark|resolve|restart|reboot|stop|kill|terminate|retry|resend|pay|buy|add to|promote|demote"
    r"|löschen|schließen|stornieren|sperren|supprimer|annuler|fermer|eliminar|borrar|cancelar|cerrar|удалить|отменить"
)
_RECORD = (
    r"(?:account|profile|user|member|issue|ticket|order|post|comment|message|thread|topic|item|record|entry|file|page"
    r"|project|repo(?:sitory)?|request|invit(?:e|ation)|subscription|booking|reservation|payment|session|token|key|job"
    r"|task|cart|basket|cache|password|device|server|notification|admin|setting|konto|compte|cuenta)s?"
)
_OWNED = r"(?:my|your|this|these|all|everything|now|selected|as)\b"
# "delete", "deleteAccount", "user_ban" or "mark-as-read". "del-mar" and "trash-collection" are names.
_ACTION_NAME = re.compile(rf"(?:(?:{_RECORD}|do) )?(?:{_VERB})(?P<object> {_OWNED}.*| (?:\w+ )?{_RECORD})?(?: \d+)?")
_LEAVING_NAME = re.compile(rf"(?:\w+ )?(?:{_LEAVE})(?: \w+)?")
_LEAVING_LABEL = re.compile(
    rf"(?:click here to )?(?:{_LEAVE})(?: \w+| (?:of|from) .*)?"
    r"|退出(?:登录)?|注销|登出|退订|取消订阅|ログアウト|로그아웃|выйти"
)
_UNSPACED_LABEL = re.compile(r"(?:删除|刪除|取消|关闭|封禁).{0,3}|.{0,4}(?:削除|キャンセル|삭제|취소)")
_ON_THIS = re.compile(r" (?:my|this)\b")
# These are also what a list shows, as in /archive/2024 and ?view=trash.
_ALSO_A_PLACE = ("archive", "trash", "block", "flag", "watch", "star", "mark", "stop")
_ACTION_KEY = re.compile(r"_?(?:action|act|a|do|op|operation|cmd|command|task|method|mode|func|event)", re.IGNORECASE)
_TOKEN_KEY = re.compile(
    r".*(?:[cx]srf|nonce|sesskey|sectok|(?:authenticity|security|verification).?token).*|_?token|form_key"
)
_ID = re.compile(r"\d+|[0-9a-f]{8}[0-9a-f-]*|[a-z]+[-_]?\d{2,}")
_ID_KEY = re.compile(rf"(?:.*[_-])?(?:\w?id|ids|uuid|pk)|{_RECORD}(?:id)?")
_MANUAL = re.compile(
    r"(?:commands?|cmd|reference|ref|cli|man\d?|manual|sql|functions|methods|tutorials?|guides?|how-?to|help)"
)
_STATIC_FILE = re.compile(r"\.(?:x?html?|md|txt|rst|pdf)$", re.IGNORECASE)
_EXTENSION = re.compile(r"\.\w{1,5}$")
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")


def is_action(url: str, label: str = "", *, is_signed_in: bool = False) -> bool:
    """With a credential, less evidence is enough."""
    parts = urlsplit(url)
    path = _EXTENSION.sub("", unquote(parts.path + parts.fragment.lstrip("!").partition("?")[0]))
    segments, pairs = path.strip("/").split("/"), parse_qsl(parts.query, keep_blank_values=True)
    label = _words(label.lower())
    if any(_acts(key, value) for key, value in pairs):
        return True
    folders = [folder.lower() for folder in segments[:-1]]
    is_manual = any(map(_MANUAL.fullmatch, folders)) or not {"docs", "doc"}.isdisjoint(
        folders[-1:] if is_signed_in else folders
    )
    is_static = bool(_STATIC_FILE.search(parts.path)) and not pairs
    names = [_words(segment) for segment in (segments[-1:] if is_static else segments)]
    if _LEAVING_LABEL.fullmatch(label) or any(map(_LEAVING_NAME.fullmatch, names)):
        # A manual has a page on the command `logout`.
        return not is_manual or bool(pairs)
    has_id = any(_ID_KEY.fullmatch(key.lower()) for key, _ in pairs) or any(map(_ID.fullmatch, segments[-2:]))
    if (is_manual and not has_id) or (is_static and not (has_id and is_signed_in)):
        return False
    if by_label := _ACTION_NAME.fullmatch(label) or _UNSPACED_LABEL.fullmatch(label):
        has_object = by_label.groupdict().get("object", True)
        names_record = (has_id and label not in _ALSO_A_PLACE) or _ON_THIS.search(label)
        if names_record or (is_signed_in and (pairs or has_object)):
            return True
    return any(_names_an_action(names, at, has_id, is_signed_in) for at in range(len(names)))


def _acts(key: str, value: str) -> bool:
    """Whether a parameter carries a token against forgery, names an action, or is one."""
    if _TOKEN_KEY.fullmatch(key.lower()) and value:
        return True
    # A value may be a route, as in ?action=post/delete.
    name, words = _words(key), _words(value.rpartition("/")[2])
    if _ACTION_KEY.fullmatch(key) and _ACTION_NAME.fullmatch(words):
        return True
    if _ACTION_NAME.fullmatch(name.removesuffix(" id")) and name not in _ALSO_A_PLACE:
        return True
    is_lookup = key in ("q", "title", "id")
    return bool(_LEAVING_NAME.fullmatch(name) or (not is_lookup and _LEAVING_NAME.fullmatch(words)))


def _names_an_action(names: list[str], at: int, has_id: bool, is_signed_in: bool) -> bool:
    """Whether this segment of the path is a verb, with a record in it or beside it."""
    if not (found := _ACTION_NAME.fullmatch(names[at])):
        return False
    follows_record = any(re.fullmatch(_RECORD, name) or _ID.fullmatch(name) for name in names[max(at - 2, 0) : at])
    is_last = at == len(names) - 1
    if names[at] in _ALSO_A_PLACE:
        return is_last and follows_record and (has_id or is_signed_in)
    precedes_id = any(map(_ID.fullmatch, names[at + 1 : at + 3]))
    # /deleteAccount is a whole action, while /blog/delete-account is an article.
    stands_alone = at == 0 and bool(found["object"])
    if is_last:
        return follows_record or has_id or is_signed_in or stands_alone
    return precedes_id or (follows_record and is_signed_in)


def _words(name: str) -> str:
    return _WORD_BREAK.sub(" ", name).strip().lower()
