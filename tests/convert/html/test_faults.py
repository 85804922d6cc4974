"""The small pages of the `faults` set, each of which once lost its point, fetched as an agent would."""

import json
import re

from tests.support.browser import require_browser
from tests.support.needs import corpus


def shortcomings(case, text):
    places = [text.find(phrase) for phrase in case.get("order", ())]
    return [
        *(f"lacks {phrase}" for phrase in (*case.get("has", ()), *case.get("order", ())) if phrase not in text),
        *(f"has {phrase}" for phrase in case.get("lacks", ()) if phrase in text),
        *(f"does not match {pattern}" for pattern in case.get("match", ()) if not re.search(pattern, text)),
        *(["is out of order"] if places != sorted(places) else []),
    ]


def test_every_page_gives_its_right_result(service, origin):
    require_browser()
    folder = corpus("faults")
    cases = [case for case in json.loads((folder / "cases.json").read_bytes()) if case["area"] == "page"]
    found = {}
    for case in cases:
        url = origin.serve(f"/{case['file']}", (folder / case["file"]).read_text(encoding="utf-8"))
        entry = service.call("fetch", url=url, **case.get("args", {}))
        found[case["file"]] = shortcomings(case, entry["content"])
    assert len(found) > 20
    assert {name: faults for name, faults in found.items() if faults} == {}
