"""Saving a site: each page is written as it comes, and links and the index once the crawl ends."""

import asyncio
import re
from pathlib import Path
from urllib.parse import quote

from portside.api.errors import InvalidRequestError
from portside.call.call import Call
from portside.crawl.crawler import Visit
from portside.crawl.export.journal import Journal, JournalEntry
from portside.crawl.export.pages import front_matter_start, link_files, with_front_matter, write_atomically
from portside.crawl.frontier import Frontier, FrontierEntry
from portside.crawl.scope import Plan
from portside.files.names import paths_for_url

INDEX = "llms.txt"


class Folder:
    transform = staticmethod(with_front_matter)

    def __init__(self, path: Path, plan: Plan) -> None:
        self._path, self._plan = path.resolve(), plan
        self._journal = Journal(path, plan.model_dump_json(include={"start", "include", "exclude", "follow"}))
        # The URL and title of each saved page by its file, and that file by each of the page's fingerprints.
        self.saved: dict[str, tuple[str, str]] = {}
        self._files: dict[str, str] = {}
        self._taken: set[str] = set()
        self.failed: dict[str, str] = {}
        self.cut: list[str] = []
        self.visits = 0

    def resume(self) -> tuple[Plan, Frontier]:
        """Where an earlier run stopped. Pages that failed, or whose file is gone, are tried again."""
        if not self._journal.exists() and (self._path / INDEX).exists():
            raise InvalidRequestError(f"{self._path / INDEX} is not from a crawl. Move it, or choose another folder.")
        frontier = Frontier()
        for record in self._journal.records():
            if not self.visits:
                self._plan = self._plan.model_copy(update={"start": record.url})
            frontier.close(record.actions)
            if record.error or (record.file and not self._holds(record.file, record.url)):
                frontier.add([FrontierEntry(record.url)])
            else:
                self._apply(record)
                frontier.close(record.names)
                frontier.read.update(record.names if record.file else ())
            frontier.add(map(FrontierEntry, record.leads))
        return self._plan, frontier

    def keep(self, visit: Visit) -> None:
        if not self.visits:
            self._plan = self._plan.model_copy(update={"start": visit.url})
        entries = [entry.url for entry in visit.new_entries]
        record = JournalEntry(
            url=visit.url, error=visit.error or "", names=visit.keys, leads=entries, actions=visit.actions
        )
        if visit.document:
            record.title, record.file = visit.document.metadata.title or "", self._name_for(visit.url)
            write_atomically(self._path / record.file, visit.document.text)
            self.cut += [visit.url] * bool(visit.document.notices.cut)
        self._journal.add(record)
        self._apply(record)

    def has_enough(self) -> None:
        return None

    async def link_pages(self, call: Call) -> None:
        call.progress("Making links relative")
        pages, shares = [(url, file) for file, (url, _) in self.saved.items()], call.shared.initial.server.workers
        jobs = ((self._path, pages[nth::shares], self._files, self._plan) for nth in range(shares))
        await asyncio.gather(*(call.workers.run(link_files, *job) for job in jobs))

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
            url, "/" if self._plan.include or self._plan.follow == "next" else self._plan.folder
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
