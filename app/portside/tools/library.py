"""library: manuals kept on disk, and asked offline."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from portside.api.entries import LibraryEntry
from portside.api.errors import InvalidRequestError
from portside.call.arguments import MAX_QUERY_CHARS, Limit, NetworkArgs, Patterns, Terms
from portside.call.call import Call
from portside.call.tool import ToolSpec
from portside.net.urls import parse_url
from portside.store.paging import DEFAULT_LIMIT

MAX_NAME_CHARS = 100


def _checked_name(text: str) -> str:
    if not ((name := " ".join(text.split())) and name.isprintable()):
        raise ValueError('Give a name of visible characters, such as "example-v2"')
    return name


Name = Annotated[str, Field(max_length=MAX_NAME_CHARS), AfterValidator(_checked_name)]


class LibraryArgs(NetworkArgs):
    query: str | None = Field(None, max_length=MAX_QUERY_CHARS, description="The question")
    terms: Terms | None = None
    limit: Limit | None = None
    name: Name | None = Field(None, description="The manual to ask (default: all) or to add")
    add: str | None = Field(None, description="URL of a site, document, llms.txt or GitHub repository. Again: refresh")
    include: Patterns | None = Field(None, description="As in crawl")
    exclude: Patterns | None = Field(None, description="As in crawl")
    remove: Name | None = Field(None, description="A name to delete")

    @model_validator(mode="after")
    def _one_action(self) -> Self:
        actions = [action for action in ("add", "query", "remove") if getattr(self, action)]
        if len(actions) > 1:
            raise ValueError(f'"{actions[0]}" and "{actions[1]}" are two calls. Give one')
        for action, its_own in (("add", ("include", "exclude")), ("query", ("terms",))):
            if action not in actions and (stray := next((name for name in its_own if getattr(self, name)), None)):
                raise ValueError(f'"{stray}" goes with "{action}". Give that too')
        if self.remove and self.name not in (None, self.remove):
            raise ValueError('"remove" and "name" name two manuals. Give the name as "remove" alone')
        return self


async def run(args: LibraryArgs, call: Call) -> LibraryEntry:
    from portside.library import operations
    from portside.library.adding import AddRequest

    if args.query:
        return await operations.ask(call, args.name, args.query, args.terms, args.limit or DEFAULT_LIMIT)
    if args.remove:
        return await operations.remove(call, args.remove)
    if not args.add:
        return await operations.listing(call, args.name)
    url = parse_url(args.add)
    if url.userinfo:
        raise InvalidRequestError("add: the library keeps no password. Store a login for the site, and leave it out.")
    name = args.name or f"{url.netloc.decode()}{url.raw_path.decode()}".rstrip("/")[:MAX_NAME_CHARS]
    return await operations.add(call, AddRequest(name, url, args.include, args.exclude))


TOOL = ToolSpec(
    name="library",
    description=(
        "Ask manuals that are kept on disk: instant, offline, and surer than crawl. Without arguments it lists them. "
        "Add a manual that you will ask often. fetch reads a source's whole page by its cacheId."
    ),
    args=LibraryArgs,
    entry=LibraryEntry,
    run=run,
    render=lambda entry: entry.content,
    blank=lambda args: LibraryEntry(engine="library"),
    default_timeout_ms=lambda args, settings: settings.crawl.timeout_ms,
    needs=("fetch", "crawl"),
    rank=37,
    positional="query",
    destructive=True,
)
