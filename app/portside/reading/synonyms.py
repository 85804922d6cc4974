"""Query expansion with English synonyms."""

from functools import cache

from portside.reading.terms import Analyzer

# Comma-separated groups of words that manuals and their readers use for the same thing.
_SYNONYMS = """
    folder directory dir, delete remove erase purge discard drop, create make generate build, show display print output,
    list enumerate, get return retrieve obtain fetch, find search locate lookup, change modify alter edit update,
    run execute invoke launch, start begin launch, stop abort terminate halt kill cancel exit, enable activate,
    disable deactivate, allow permit, forbid deny refuse reject block prevent, ignore skip suppress omit exclude,
    check test verify validate, error failure fail exception, keep retain preserve remain, save store write,
    load read import, copy duplicate clone, move rename, undo revert reverse restore, convert transform translate,
    join concatenate combine merge, split separate divide, sort order, send transmit pass, add append insert,
    cut truncate shorten trim strip, replace substitute overwrite, wait block delay sleep, choose select pick specify,
    config configuration setting, option flag switch, argument parameter arg param, function method, item element entry,
    big large size, biggest largest maximum max limit highest, smallest minimum min lowest, slow fast performance speed,
    safe secure, password credential passphrase, user account, temporary temp scratch, several multiple,
    same identical equal, empty blank, whole entire full complete, old previous earlier, latest newest recent last,
    app application program, library package module, docs documentation manual, url uri address, id identifier,
    ram memory, cpu processor core, dict dictionary mapping, int integer, bool boolean, char character, db database,
    env environment, repo repository, admin administrator root superuser, login logon signin, parallel concurrent
    simultaneous, compress gzip zip, picture image photo, price cost fee, buy purchase, mail email message,
    timeout expire lifetime, require need must mandatory, example sample
"""


@cache
def _groups() -> list[set[str]]:
    analyzer = Analyzer()
    return [{analyzer.terms(word)[0] for word in group.split()} for group in _SYNONYMS.split(",")]


def synonyms(term: str) -> set[str]:
    return {other for group in _groups() if term in group for other in group} - {term}
