"""`portside`: the commands, and how each one ends."""

import asyncio
import os
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from portside.api.errors import InvalidRequestError, NotConfiguredError, PortsideError
from portside.api.validation import validate
from portside.api.version import __version__
from portside.cli import convert, flags
from portside.cli.run import run_tool
from portside.cli.terminal import note, show
from portside.runtime.runtime import parse_call
from portside.settings.store import SettingsStore
from portside.tools import TOOLS

# A command adds a whole site to the library, however long that takes.
_UNTIL_DONE_MS = 2**31


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InvalidRequestError(f"{message}. See {self.prog} --help.")


def main() -> NoReturn:
    try:
        sys.exit(_run(sys.argv[1:]))
    except InvalidRequestError as error:
        note(str(error))
        sys.exit(2)
    except PortsideError as error:
        note(f"{error.code}: {error}")
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        # The reader, such as `head`, closed the pipe. A normal exit would flush to it again.
        os._exit(0)


def build_parser(words: list[str]) -> ArgumentParser:
    parser = _Parser(prog="portside", description="The web for an AI agent: search, pages and documents as Markdown.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def add(name: str, summary: str, aliases: Sequence[str] = ()) -> ArgumentParser:
        command = commands.add_parser(name, aliases=aliases, help=summary, description=summary, allow_abbrev=False)
        command.add_argument("--config", metavar="FILE", help="the settings file")
        return command

    for name, text in (("server", "Run the service"), ("console", "Run the service and open its console page")):
        command = add(name, text)
        command.add_argument("--port", type=int, default=0, metavar="N", help="default: a free one")
        command.add_argument("--no-stdin-watch", action="store_true", help="keep running when stdin ends")
    add("mcp", "Serve the tools over MCP on stdin and stdout")
    for tool in TOOLS.values():
        command = add(tool.name, tool.summary, tool.aliases)
        command.set_defaults(tool=tool)
        # Making every tool's flags would slow the server's start.
        if words and words[0] in (tool.name, *tool.aliases):
            flags.add_flags(command, tool)
        if tool.name in ("fetch", "browse"):
            command.add_argument("--out", dest="images_out", type=Path, metavar="PATH", help="save the images there")
        if tool.name == "doctor":
            command.add_argument("--online", action="store_true", help="also ask each engine, provider and site reader")
        if tool.name == "crawl":
            command.add_argument("--out", type=Path, metavar="DIR", help="save each page there as a Markdown file")
    command = add("convert", convert.TOOL.summary)
    command.add_argument("file", type=Path, metavar="FILE")
    command.add_argument("--scope", choices=("main", "page"), default="main", help="page: everything visible")
    command.add_argument("-t", "--timeout-ms", metavar="N", help="Deadline, in milliseconds")
    command.add_argument("--json", action="store_true", help="print the whole envelope")
    command = add("model", "Download a model that ranks passages by meaning, and turn it on")
    command.add_argument("name", nargs="?", metavar="NAME", help="a model on Hugging Face, or a folder")
    command = add("login", "Sign in to a stored login's site in a browser window, and save the sign-in")
    command.add_argument("name", metavar="NAME", help="as in [logins.NAME] in the settings file")
    command.add_argument("--forget", action="store_true", help="remove the saved sign-in")
    add("launcher", "Print the path of the JavaScript file that a dsh-network host can run")
    return parser


def _run(words: list[str]) -> int:
    words = flags.join_dash_values(flags.command_first(words))
    parser = build_parser(words)
    options = parser.parse_args(words)
    if not options.command:
        parser.print_help()
        return 0
    if options.command == "launcher":
        show(_launcher_path())
        return 0
    if options.command == "doctor":
        from portside.cli.doctor import run_doctor

        return asyncio.run(run_doctor(options, dict(os.environ)))
    store = SettingsStore(options.config, dict(os.environ))
    match options.command:
        case "server" | "console":
            return _serve(store, options)
        case "mcp":
            from portside.mcp.server import serve_stdio

            return serve_stdio(store)
        case "login":
            from portside.cli.login import run_login

            return asyncio.run(run_login(store, options.name, forget=options.forget))
        case "model":
            from portside.cli import model

            return asyncio.run(model.enable(store, model.download(options.name, store.current())))
        case "convert":
            settings = store.current()
            file = convert.read_file(options.file, settings.fetch.max_bytes)
            args = validate(
                convert.ConvertArgs, file | {"scope": options.scope, "timeoutMs": options.timeout_ms}, "args"
            )
            return asyncio.run(run_tool(store, convert.TOOL, args, settings, as_json=options.json))
        case _:
            asked = parse_call(flags.invoke_body(options.tool, options, store.environ), store.current())
            if getattr(options, "out", None):
                from portside.cli.crawl import save_site

                return asyncio.run(save_site(store, options, *asked[1:]))
            if options.command == "library" and not getattr(asked[1], "timeout_ms", None):
                asked = asked[0], asked[1].model_copy(update={"timeout_ms": _UNTIL_DONE_MS}), asked[2]
            out = getattr(options, "images_out", None)
            return asyncio.run(run_tool(store, *asked, as_json=options.json, out=out))


def _serve(store: SettingsStore, options: Namespace) -> NoReturn:
    from portside.server.lifecycle import serve

    def print_links(port: int, console_key: str) -> None:
        link = f"http://127.0.0.1:{port}/#{console_key}"
        if sys.stderr.isatty():
            token = ' -H "Authorization: Bearer $PORTSIDE_TOKEN"' if store.environ.get("PORTSIDE_TOKEN") else ""
            body = '{"tool":"fetch","args":{"url":"https://example.com"}}'
            print(f"Try:     curl -s 127.0.0.1:{port}/invoke{token} -d '{body}'", file=sys.stderr)
        if sys.stderr.isatty() or options.command == "console":
            print(f"Console: {link}", file=sys.stderr)
        if options.command == "console":
            # In a process of its own: a browser may block, or print to our stdout.
            opener = [sys.executable, "-P", "-m", "webbrowser", "-t", link]
            subprocess.Popen(opener, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    serve(store, options.port, watch_stdin=not options.no_stdin_watch, on_ready=print_links)


def _launcher_path() -> str:
    from importlib.metadata import files

    for file in files("portside") or ():
        if file.name == "portside-launcher.cjs":
            return str(Path(str(file.locate())).resolve())
    raise NotConfiguredError("The launcher is not installed. Install Portside again with pip.")
