"""doctor: what works in this installation, and how to mend what does not."""

from textwrap import indent

from portside.api.entries import Check, DoctorEntry
from portside.call.arguments import Args
from portside.call.call import Call
from portside.call.tool import ToolSpec

# Not a setting, because doctor must work when the settings are wrong.
_TIMEOUT_MS = 60_000


class DoctorArgs(Args):
    pass


async def run(args: DoctorArgs, call: Call) -> DoctorEntry:
    from portside.doctor import offline_checks

    return report(await offline_checks(call))


def report(checks: list[Check]) -> DoctorEntry:
    failed = [check.name for check in checks if not check.ok]
    summary = f"Failed: {', '.join(failed)}." if failed else f"All {len(checks)} checks passed."
    return DoctorEntry(engine="doctor", summary=summary, checks=checks)


def render(entry: DoctorEntry) -> str:
    width = max((len(check.name) for check in entry.checks), default=0)
    lines = []
    for check in entry.checks:
        start = f"{'ok' if check.ok else 'FAIL':4}  {check.name:{width}}  "
        lines.append(start + indent(check.detail, " " * len(start)).lstrip())
    return "\n".join((*lines, "", entry.summary))


TOOL = ToolSpec(
    name="doctor",
    description=(
        "Check this installation. It covers the settings and where each came from, the browser, the converters, the "
        "proxy, certificates, the guard, engines and providers. A failed check says how to mend it. It uses no network."
    ),
    args=DoctorArgs,
    entry=DoctorEntry,
    run=run,
    render=render,
    blank=lambda args: DoctorEntry(engine="doctor"),
    default_timeout_ms=lambda args, settings: _TIMEOUT_MS,
    positional=None,
    rank=210,
    listed_in_mcp=False,
    safe_to_repeat=True,
)
