"""Runs the jobs of the `cases` data set through the service. Its SOURCE.md describes them."""

import json
import mimetypes
import re

from tests.support.needs import corpus
from tests.support.origin import HTML


def find_case(name):
    return next(case for case in json.loads((corpus("cases") / "cases.json").read_bytes()) if case["name"] == name)


def shortcomings(case, service, origin):
    """How the last reply differs from the right one. Empty if it is right."""
    for path, file in case["files"].items():
        body = (
            (corpus("cases") / file["file"]).read_bytes()
            if "file" in file
            else file.get("body", "").replace("{origin}", origin.url)
        )
        guessed = mimetypes.guess_type(file.get("file", path))[0]
        content_type = file.get("type") or (HTML if guessed in (None, "text/html") else guessed)
        origin.serve(path, body, content_type, file.get("status", 200), file.get("headers", ()))
    known = {"origin": origin.url}
    for call in case["calls"]:
        args = json.dumps(call["args"])
        for name, value in known.items():
            args = args.replace(f"{{{name}}}", value)
        entry = service.call(call["tool"], **json.loads(args))
        known |= {name: entry[name] for name in ("session", "cacheId") if entry.get(name)}
    said = json.dumps([entry.get(name) for name in ("warnings", "uncertainty", "error")], ensure_ascii=False)
    if "or_says" in case and re.search(case["or_says"], said):
        return []
    content = entry.get("content") or ""
    requests = "\n".join(
        f"{seen.method} {seen.target} {seen.body.decode(errors='replace')}" for seen in origin.requests
    )
    checks = {"must": content, "must_not": content, "server_saw": requests, "server_never_saw": requests}
    return [
        f"{check} {pattern!r}: {text[:500]!r} {said}"
        for check, text in checks.items()
        for pattern in case.get(check, ())
        if bool(re.search(pattern, text, re.MULTILINE)) != (check in ("must", "server_saw"))
    ]
