"""Validation errors by dotted key.

New values get stricter checks than stored ones, because a stored file must open in every later release.
"""

import os
import re
import shutil
import ssl
from collections.abc import Callable, Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any
from urllib.parse import urlsplit

from pydantic import ValidationError

from portside.api.errors import InvalidRequestError
from portside.api.validation import suggest
from portside.settings.display import HIDDEN_USER_INFO, URL_KEYS, values_of
from portside.settings.layers import Tree, flatten, is_under
from portside.settings.logins import RESERVED_HEADERS
from portside.settings.model import FIELDS, SECRET_OF_ENDPOINT, Settings
from portside.settings.values import parse_host_rule

_TABLES = [key for key, field in FIELDS.items() if isinstance(field.default, dict)]
# 25.000 is twenty-five to some, and twenty-five thousand to others.
_AMBIGUOUS_NUMBER = re.compile(r"\s*[1-9]\d{0,2}\.\d{3}\s*")

# IANA's registry, and the PURGE of caches.
_HTTP_METHODS = """
GET HEAD POST PUT PATCH DELETE OPTIONS TRACE CONNECT QUERY PURGE ACL BASELINE-CONTROL BIND CHECKIN CHECKOUT COPY LABEL
LINK LOCK MERGE MKACTIVITY MKCALENDAR MKCOL MKREDIRECTREF MKWORKSPACE MOVE ORDERPATCH PROPFIND PROPPATCH REBIND REPORT
SEARCH UNBIND UNCHECKOUT UNLINK UNLOCK UPDATE UPDATEREDIRECTREF VERSION-CONTROL
""".split()  # noqa: SIM905


class InvalidSettingsError(InvalidRequestError):
    def __init__(self, problems: dict[str, str], message: str = "") -> None:
        listed = (f'"{key[:100]}" is not valid. {problem}' for key, problem in list(problems.items())[:3])
        super().__init__(message or f"patch: {' '.join(listed)}")
        # By dotted key.
        self.problems = problems


def is_setting(key: str) -> bool:
    """Whether `key` names a setting, a section or an engine's option."""
    return is_under(key, _TABLES) or any(is_under(known, [key]) for known in FIELDS)


def problems_in_file(stored: Tree) -> dict[str, str]:
    """Of the known settings, those that keep a file from opening."""
    return _problems(stored, _parsed)


def problems_in_patch(patch: Tree) -> dict[str, str]:
    for key, value in flatten(patch):
        if value is None and not is_setting(key):
            raise InvalidRequestError(f'patch: "{key[:100]}" is unknown. {suggest(key, values_of(Settings()))}')
    return _problems(patch, _check_new_value)


def _problems(tree: Tree, check: Callable[[str, Any, Tree], object]) -> dict[str, str]:
    problems = {}
    for single in _single_key_trees(tree):
        [(key, value)] = flatten(single)
        try:
            if value is not None and is_setting(key):
                check(key, value, single)
        except ValueError as error:
            problems[key] = f"{str(error).rstrip('.')}."
    return problems


def _single_key_trees(tree: Tree) -> Iterator[Tree]:
    for name, value in tree.items():
        yield from ({name: each} for each in (_single_key_trees(value) if isinstance(value, Mapping) else [value]))


def _parsed(key: str, value: Any, single: Tree) -> Any:
    try:
        return dict(flatten(Settings.model_validate(single).model_dump(exclude_unset=True))).get(key)
    except ValidationError as error:
        problem = error.errors()[0]
        if problem["type"] == "extra_forbidden":
            raise ValueError("There is no such setting. Check its name") from None
        if problem["type"] == "model_type":
            raise ValueError("It should be a table of settings") from None
        if problem["type"].startswith(("int_", "float_")):
            raise _not_a_number(is_whole=problem["type"].startswith("int_")) from None
        place = f"Item {problem['loc'][-1] + 1}: " if isinstance(problem["loc"][-1], int) else ""
        raise ValueError(place + problem["msg"].removeprefix("Value error, ").replace("Input", "It")) from None


def _check_new_value(key: str, value: Any, single: Tree) -> None:
    if key in URL_KEYS and HIDDEN_USER_INFO in str(value):
        raise ValueError("It still holds ***. Type its user name and password again")
    parsed = _parsed(key, value, single)
    is_ambiguous = isinstance(value, bool) or (isinstance(value, str) and _AMBIGUOUS_NUMBER.fullmatch(value))
    if type(parsed) in (int, float) and is_ambiguous:
        raise _not_a_number(is_whole=isinstance(parsed, int))
    if key == "search.engines" and not parsed:
        raise ValueError(
            "With no engine, every search fails. Choose one, or switch search off in server.disabled_tools"
        )
    for pattern, check in _CHECKS:
        if parsed and fnmatchcase(key, pattern):
            check(parsed)


def _not_a_number(*, is_whole: bool) -> ValueError:
    return ValueError(f"Write a {'whole ' if is_whole else ''}number in digits alone, such as 25000")


def _check_ports(hosts: tuple[str, ...]) -> None:
    for host in hosts:
        if (port := parse_host_rule(host).port) is not None and not 0 < port < 2**16:
            raise ValueError(f"{host} has no possible port. Write one from 1 to 65535")


def _check_host(url: str) -> None:
    try:
        parse_host_rule(urlsplit(url).hostname or "")
    except ValueError:
        raise ValueError("It names no host. Write a URL such as http://127.0.0.1:8080") from None


def _check_certificates(path: str) -> None:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
    except OSError:
        raise ValueError(f'{path} holds no PEM certificate. Name a file with a "BEGIN CERTIFICATE" line') from None


def _check_program(name: str) -> None:
    if not shutil.which(os.path.expanduser(name)):
        raise ValueError(f"{name} is not a program. Correct its path, or leave it empty to have one found")


def _check_folder(path: str) -> None:
    if os.path.isfile(os.path.expanduser(path)):
        raise ValueError(f"{path} is a file. Name a folder")


def _check_base_url(url: str) -> None:
    _check_host(url)
    if re.search(r"[\s?#]", urlsplit(url)._replace(netloc="").geturl()):
        raise ValueError("A path is added to it, so write it with no space, ? or #")


def _check_header_name(name: str) -> None:
    if RESERVED_HEADERS.fullmatch(name):
        raise ValueError(f"The {name} header cannot be set. Write one such as Authorization")


def _check_methods(methods: tuple[str, ...]) -> None:
    for method in methods:
        if method not in _HTTP_METHODS:
            raise ValueError(f"{method} is not an HTTP method. {suggest(method, _HTTP_METHODS)}")


def _check_languages(languages: tuple[str, ...]) -> None:
    for language in languages:
        if not re.fullmatch(r"[a-z]{3}(_\w+)?|(script/)?[A-Z][a-z]+[A-Z]?(_\w+)?", language):
            raise ValueError(f"{language} is not Tesseract's name for a language. Write one such as eng or chi_sim")


def _check_model(model: str) -> None:
    if not (os.path.isdir(os.path.expanduser(model)) or re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", model)):  # noqa: PTH112
        raise ValueError(f"{model} is neither a folder nor a model's name. Run `portside model` to get one")


def _check_variable(name: str) -> None:
    # The value is not repeated, since people paste the secret itself here.
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
        raise ValueError("Write the variable's name alone, such as GIT_PASSWORD, with no $ and no value")


_CHECKS: list[tuple[str, Callable[[Any], None]]] = [
    *((key, _check_base_url) for key in SECRET_OF_ENDPOINT),
    ("network.proxy", _check_host),
    ("network.private_hosts", _check_ports),
    ("network.allowlist", _check_ports),
    ("network.ca_file", _check_certificates),
    ("http.methods", _check_methods),
    ("crawl4ai.auth_header_name", _check_header_name),
    ("ocr.languages", _check_languages),
    ("semantic.model", _check_model),
    ("logins.*_env", _check_variable),
    ("*.executable", _check_program),
    ("*[._]dir", _check_folder),
]
