"""What a save has done so far, one line of JSON for each page, so that it can go on after a kill."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, ValidationError

from portside.api.errors import InvalidRequestError

NAME = ".portside-crawl.jsonl"


class JournalEntry(BaseModel):
    """A page with its file, one that failed with its error, or a copy with neither."""

    url: str
    title: str = ""
    file: str = ""
    error: str = ""
    # Its fingerprints, the URLs that it was the first to link to, and the fingerprints of its action links.
    names: list[str] = []
    leads: list[str] = []
    actions: list[str] = []


class Journal:
    def __init__(self, folder: Path, header: str) -> None:
        """`header` is one line that says which crawl this is."""
        self._path = folder / NAME
        self._header = header.encode() + b"\n"

    def exists(self) -> bool:
        return self._path.exists()

    def records(self) -> Iterator[JournalEntry]:
        if not self.exists():
            return
        with self._path.open("rb") as lines:
            if (header := lines.readline()) != self._header and header.endswith(b"\n"):
                raise InvalidRequestError(
                    f"{self._path.parent} holds another crawl: {header.decode(errors='replace').strip()}. To go on "
                    "with that one, give the same URL and patterns. Otherwise choose another folder."
                )
            for line in lines:
                try:
                    yield JournalEntry.model_validate_json(line)
                except ValidationError:
                    # A kill tore this line, so its page is read again.
                    continue

    def add(self, record: JournalEntry) -> None:
        with self._path.open("ab") as file:
            # The break comes first, to end a line that was torn.
            file.write(
                (b"\n" if file.tell() else self._header) + record.model_dump_json(exclude_defaults=True).encode()
            )
