"""The `browse` jobs of the data set `cases`."""

import json
import re

import pytest

from tests.support.needs import corpus

NAMES = [
    *("key-mask", "split-code", "cut-value", "own-slider", "twin-options", "closed-root", "design-frame"),
    *("windowed-options", "card-cover", "double-click", "right-click", "drag"),
]


@pytest.mark.parametrize("name", NAMES)
def test_case(agent, origin, name):
    folder = corpus("cases")
    (case,) = (case for case in json.loads((folder / "cases.json").read_text("utf-8")) if case["name"] == name)
    for path, file in case["files"].items():
        origin.serve(path, file.get("body") or (folder / file["file"]).read_bytes())
    agent.open(f"{origin.url}/")
    entry = agent.do(*case["calls"][1]["args"]["steps"])
    requests = "\n".join(f"{seen.method} {seen.path} {seen.body.decode()}" for seen in origin.requests)
    assert [each for each in case["must"] if not re.search(each, entry["content"], re.M)] == [], entry
    assert [each for each in case.get("server_saw", ()) if not re.search(each, requests, re.M)] == [], entry
    assert [each for each in case.get("server_never_saw", ()) if re.search(each, requests, re.M)] == [], entry
    assert ("error" in entry) == ("server_never_saw" in case), entry
