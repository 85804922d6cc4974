"""What a save has done so far, one line of JSON for each page, so that it can go on after a kill."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, ValidationError

from portside.api.errors import InvalidRequestError

NAME = ".portside-crawl.jsonl"


class Record(BaseModel):
    """A page with its file, one that failed with its error, or a copy with neither."""

    url: str
    title: str = ""
    file: str = ""
    error: str = ""
    # The identities under which it is known, and the URLs that it was the first to link to.
    names: list[str] = []
    leads: list[str] = []
    actions: list[str] = []


class Journal:
    def __init__(self, folder: Path, asked: str) -> None:
        """`asked` is one line that says which crawl this is."""
        self._path = folder / NAME
        self._heading = asked.encode() + b"\n"

    def exists(self) -> bool:
        return self._path.exists()

    def records(self) -> Iterator[Record]:
        if not self.exists():
            return
        with self._path.open("rb") as lines:
            if (heading := lines.readline()) != self._heading and heading.endswith(b"\n"):
                raise InvalidRequestError(
                    f"{self._path.parent} holds another crawl: {heading.decode(errors='replace').strip()}. To go on "
                    "with that one, give the same URL and patterns. Otherwise choose another folder."
                )
            for line in lines:
                try:
                    yield Record.model_validate_json(line)
                except ValidationError:
                    # A kill tore this line, so its page is read again.
                    continue

    def add(self, record: Record) -> None:
        with self._path.open("ab") as file:
            # The break comes first, to end a line that was torn.
            file.write(
                (b"\n" if file.tell() else self._heading) + record.model_dump_json(exclude_defaults=True).encode()
            )
