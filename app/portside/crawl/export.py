"""Saving a site as Markdown files: each page as it comes, and links and the index once the crawl ends."""

import asyncio
import json
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from urllib.parse import quote

from pydantic import BaseModel, ValidationError

from portside.api.errors import InvalidRequestError
from portside.call.call import Call
from portside.convert.html.metadata import TITLE_SEPARATOR
from portside.crawl.crawler import Pipeline, Visit, title_of
from portside.crawl.dupefilter import canonicalize
from portside.crawl.frontier import Frontier, FrontierEntry
from portside.crawl.scope import Plan
from portside.document.edit import splice
from portside.document.model import Document, Metadata, Notices
from portside.document.parse import parse
from portside.files.names import paths_for_url
from portside.logins.sign_in_page import SIGN_IN, is_sign_in_url
from portside.urls import fingerprint, is_route

JOURNAL = ".portside-crawl.jsonl"
INDEX = "llms.txt"
_START_FACTS = {"start", "indexes", "is_sitemap"}
# JSON leaves these as they are, and YAML refuses them or takes them for line breaks.
_NOT_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufffe\uffff]")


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
    # An entry of its own holds what the start page told of the crawl. Entries before the first such are in format 1.
    plan: Plan | None = None


class Journal:
    """One line of JSON for each page, so that a save can be resumed after a kill."""

    def __init__(self, folder: Path, header: str) -> None:
        """`header` is one line that says which crawl this is."""
        self._path = folder / JOURNAL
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


def front_matter_start(url: str) -> str:
    return f"---\nurl: {_quoted(url)}\n"


def with_front_matter(document: Document) -> Document:
    title = title_of(document)
    cut = f"truncated: {_quoted(document.notices.cut)}\n" if document.notices.cut else ""
    text = f"{front_matter_start(document.metadata.url)}title: {_quoted(title)}\n{cut}---\n\n{document.text.rstrip()}\n"
    return Document(text, metadata=Metadata(title), notices=Notices(cut=document.notices.cut))


class Folder(Pipeline[Document]):
    def __init__(self, path: Path, plan: Plan) -> None:
        self._path, self._plan = path.resolve(), plan
        self._journal = Journal(
            path,
            plan.model_copy(update={"start": plan.start.partition("#")[0]}).model_dump_json(
                include={"start", "include", "exclude", "follow"}
            ),
        )
        # The URL and title of each saved page by its file, and that file by each of the page's fingerprints.
        self.saved: dict[str, tuple[str, str]] = {}
        self._files: dict[str, str] = {}
        self._taken: set[str] = set()
        self.failed: dict[str, str] = {}
        self.cut: list[str] = []
        self.visits = 0
        self._stale: list[tuple[str, str]] = []

    def resume(self) -> tuple[Plan, Frontier]:
        """Where an earlier run stopped. Pages that failed, or whose file is gone, are tried again."""
        if not self._journal.exists() and (self._path / INDEX).exists():
            raise InvalidRequestError(f"{self._path / INDEX} is not from a crawl. Move it, or choose another folder.")
        frontier, is_format_1 = Frontier(), True
        for number, record in enumerate(self._journal.records()):
            if record.plan:
                self._plan, is_format_1 = (
                    self._plan.model_copy(update=record.plan.model_dump(include=_START_FACTS)),
                    False,
                )
                continue
            if not number:
                self._plan = self._plan.model_copy(update={"start": record.url})
            frontier.close(record.actions)
            if is_format_1 and number and _is_wall(record):
                # The URLs that led to it stay in the frontier, where an earlier entry put them.
                self._stale += [(record.file, record.url)] * bool(record.file)
            elif record.error or (record.file and not self._holds(record.file, record.url)):
                frontier.add([FrontierEntry(record.url)])
            else:
                self._apply(record)
                frontier.close(record.names)
                frontier.read.update(record.names if record.file else ())
            frontier.add(map(FrontierEntry, record.leads))
        return self._plan, frontier

    async def open(self, plan: Plan) -> None:
        self._plan = plan
        self._journal.add(JournalEntry(url=plan.start, plan=Plan(**plan.model_dump(include=_START_FACTS))))

    def processor(self, url: str) -> Callable[[Document], Document]:
        return with_front_matter

    async def keep(self, visit: Visit[Document]) -> None:
        record = JournalEntry(
            url=visit.url,
            error=str(visit.error or ""),
            names=visit.keys,
            leads=[entry.url for entry in visit.new_entries],
            actions=list(visit.analysis.actions),
        )
        if page := visit.content:
            record.title, record.file = page.metadata.title or "", self._name_for(visit.url)
            write_atomically(self._path / record.file, page.text)
            self.cut += [visit.url] * bool(page.notices.cut)
        self._journal.add(record)
        self._apply(record)

    async def link_pages(self, call: Call) -> None:
        call.progress("Making links relative")
        pages, shares = [(url, file) for file, (url, _) in self.saved.items()], call.shared.initial.server.workers
        jobs = ((self._path, pages[nth::shares], self._files, self._plan) for nth in range(shares))
        await asyncio.gather(*(call.workers.run(link_files, *job) for job in jobs))

    def remove_stale(self) -> None:
        """After a whole crawl: the sign-in pages that stood in for others."""
        for name, url in self._stale:
            if name not in self.saved and self._holds(name, url):
                (self._path / name).unlink()

    def write_index(self) -> None:
        def label(url: str, title: str) -> str:
            return re.sub(r"[\[\]\\<]", r"\\\g<0>", title or url)

        if self.saved:
            heading = (
                f"# {label(*next(iter(self.saved.values())))}\n\n> Saved from <{self._plan.start}>\n\n## Pages\n\n"
            )
            lines = (f"- [{label(*page)}]({quote(file, safe='/+=,@')})\n" for file, page in self.saved.items())
            write_atomically(self._path / INDEX, heading + "".join(lines))

    def _apply(self, record: JournalEntry) -> None:
        self.visits += 1
        if record.error:
            self.failed[record.url] = record.error
        elif record.file:
            self.saved[record.file] = record.url, record.title
            self._taken.add(record.file.casefold())
        if file := record.file or next(filter(None, map(self._files.get, record.names)), None):
            self._files |= dict.fromkeys(record.names, file)

    def _name_for(self, url: str) -> str:
        """The plain name, unless another page has it in any case of letters, or it leads to what is not ours."""
        plain, unique = paths_for_url(
            url,
            "/"
            if self._plan.include or self._plan.follow == "next" or self._plan.starts_at_listing
            else self._plan.folder,
        )
        path = self._path / plain
        is_blocked = path.resolve() != path or any(above.is_file() for above in path.parents)
        is_taken = plain.casefold() in self._taken or (not is_blocked and path.exists() and not self._holds(plain, url))
        return unique if is_blocked or is_taken else plain

    def _holds(self, name: str, url: str) -> bool:
        """Whether the file is in the folder, and is this page's."""
        path, opening = self._path / name, front_matter_start(url).encode()
        if not (path.resolve().is_relative_to(self._path) and path.is_file()):
            return False
        with path.open("rb") as file:
            return file.read(len(opening)) == opening


def _is_wall(record: JournalEntry) -> bool:
    """Whether the page may be a sign-in page that stood in for another. Format 1 saved those."""
    return any(is_sign_in_url(f"http://{name}", "") for name in record.names) or bool(
        SIGN_IN.fullmatch(TITLE_SEPARATOR.split(record.title)[0])
    )


def write_atomically(path: Path, text: str) -> None:
    """A kill leaves the old file or the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    part = path.with_name(f".{path.name}.part")
    part.unlink(missing_ok=True)
    part.write_bytes(text.encode(errors="replace"))
    part.replace(path)


def link_files(folder: Path, pages: Sequence[tuple[str, str]], files: Mapping[str, str], plan: Plan) -> None:
    """Makes the links of these pages, each a URL and a file, relative. `files` is by fingerprint. Runs in a worker."""
    for url, name in pages:
        text = (folder / name).read_bytes().decode(errors="replace")
        if (linked := _linked(text, url, name, files, plan)) != text:
            write_atomically(folder / name, linked)


def _linked(text: str, url: str, name: str, files: Mapping[str, str], plan: Plan) -> str:
    @cache
    def path_to(address: str) -> str | None:
        target = canonicalize(address, url)
        file = target and files.get(fingerprint(plan.on_site(target) or target))
        return file and quote(posixpath.relpath(f"/{file}", f"/{posixpath.dirname(name)}"), safe="/+=,@")

    edits = []
    for link in parse(text).spans_of("link"):
        address, mark, fragment = str(link.value).partition("#")
        if is_route(fragment):
            address, mark, fragment = str(link.value), "", ""
        if address.startswith("http") and (path := path_to(address)):
            edits += [(link.start, link.start + 1, "["), (link.label_end, link.end, f"]({path}{mark}{fragment})")]
    return splice(Document(text), edits).text


def _quoted(text: str) -> str:
    return _NOT_YAML.sub(" ", json.dumps(text, ensure_ascii=False))
