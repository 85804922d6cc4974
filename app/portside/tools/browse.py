"""browse: click, type and sign in, in a browser session."""

from typing import Self

from pydantic import Field, model_validator

from portside.api.entries import BrowseEntry
from portside.api.errors import NotAllowedError
from portside.browser.sessions.step import Step
from portside.call.arguments import MAX_QUERY_CHARS, Limit, NetworkArgs, Offset
from portside.call.call import Call, why_browse_is_off
from portside.call.image_check import check_images
from portside.call.tool import ToolSpec
from portside.net.urls import parse_url

MAX_STEPS = 50


class BrowseArgs(NetworkArgs):
    url: str | None = Field(None, description="Opens a session, or is visited first")
    session: str | None = Field(None, max_length=100, description="From an earlier reply")
    steps: list[Step] = Field([], max_length=MAX_STEPS, description="Run in order")
    query: str | None = Field(None, max_length=MAX_QUERY_CHARS, description="Return the matching lines")
    offset: Offset | None = None
    limit: Limit | None = Field(None, description="Most characters to return")
    screenshot: bool = Field(False, description="Add an image")
    logs: bool = Field(False, description="Add console errors and failed requests")

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if not (self.url or self.session):
            raise ValueError('Give a "url" to open a session, or a "session" to go on with')
        if any(step.do == "close" for step in self.steps[:-1]):
            raise ValueError("No step can follow close. Put it last")
        if self.query and self.offset:
            raise ValueError('"query" and "offset" are two ways to read. Give one')
        return self


async def run(args: BrowseArgs, call: Call) -> BrowseEntry:
    from portside.browser.sessions.reply import ReadOptions
    from portside.browser.sessions.steps import browse

    options = ReadOptions(args.query, args.offset, args.limit, args.screenshot, args.logs)
    entry = await browse(call, args.session, parse_url(args.url) if args.url else None, args.steps, options)
    try:
        await check_images(call, entry.images or (), "")
    except NotAllowedError as error:
        entry.images, entry.warnings = None, [*entry.warnings, str(error)]
    return entry


TOOL = ToolSpec(
    name="browse",
    description=(
        "Click, type and sign in on a page. It returns the text with controls such as [9 button Save], then only what "
        "changes. Name controls by label to do many steps in one call. login fills in a stored login. To only read, "
        "use fetch, which takes the session too."
    ),
    args=BrowseArgs,
    entry=BrowseEntry,
    run=run,
    render=lambda entry: entry.content,
    blank=lambda args: BrowseEntry(engine="browser"),
    default_timeout_ms=lambda args, settings: settings.browse.timeout_ms,
    closed_by=why_browse_is_off,
    rank=65,
    destructive=True,
)
