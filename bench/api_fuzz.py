"""Runs schemathesis against our OpenAPI document, with only loopback to reach: `python -m bench.api_fuzz PATH_TO_ST`.

Left to itself it seldom makes a call that gets as far as a tool, so each tool then has a run of its own, with
valid arguments and URLs that lead to a local origin. A second argument sets the examples of each run.
"""

import copy
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any
from urllib.request import urlopen

from bench import harness

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
PATHS = ("long/a", "json/a", "pdf/a", "loop/a", "report/a", "notes/a/oil", "cards/a", "forum/a/t/8", "site/a/")
# Values that lead further than random ones, which are still tried beside them.
LIKELY = {
    "name": ["a", "b"],
    "remove": ["a", "b"],
    "query": ["cargo"],
    "pages": ["17", "2-30"],
    "fields": [["rows[].name"], ["[].title", "[].price"]],
    "where": [["rows[].rank > 3"], ["[].price < $105"]],
    "sort": ["-rows[].rank", "[].price"],
}


def invoke_body(document: dict[str, Any]) -> Any:
    return document["paths"]["/invoke"]["post"]["requestBody"]["content"]["application/json"]


def narrowed(whole: dict[str, Any], call: dict[str, Any], origin: str) -> dict[str, Any]:
    document = copy.deepcopy(whole)
    args = document["components"]["schemas"][call["properties"]["args"]["$ref"].rpartition("/")[2]]
    args["properties"].pop("cacheId", None)
    for name, schema in args["properties"].items():
        if name in ("url", "compare", "add"):
            args["properties"][name] = {"enum": [f"{origin}/{path}" for path in PATHS]}
        elif name in LIKELY:
            args["properties"][name] = {"anyOf": [{"enum": LIKELY[name]}, schema]}
    if "url" in args["properties"]:
        args["required"] = ["url"]
    body = call | {"properties": {name: call["properties"][name] for name in ("tool", "args")}}
    invoke_body(document)["schema"] = body
    return document


def main(st: str, examples: str = "200") -> None:
    with tempfile.TemporaryDirectory() as folder, harness.origin() as origin:
        settings, log, schema = (Path(folder, name) for name in ("config.toml", "log", "schema.json"))
        settings.write_text(
            f"network.private_hosts = ['127.0.0.1']\nsearch.engines = ['searxng']\nserver.disabled_tools = []\n"
            f"engines.searxng.endpoint = '{origin}/engine'\ncrw.base_url = '{origin}'\ncrawl4ai.url = '{origin}'\n"
            f"download.workspace_dir = '{folder}'\n"
        )
        server = ["sh", "-c", 'exec "$0" server --config "$1" 2>"$2"', harness.PORTSIDE, str(settings), str(log)]
        with harness.listening(server, TMPDIR=folder, XDG_DATA_HOME=folder) as (_, port):
            with urlopen(f"http://127.0.0.1:{port}/openapi.json") as reply:
                whole = json.load(reply)
            calls = invoke_body(whole)["schema"]

            def run(document: dict[str, Any], *options: str) -> int:
                schema.write_text(json.dumps(document))
                command = [
                    st,
                    "run",
                    str(schema),
                    "--url",
                    f"http://127.0.0.1:{port}",
                    "--checks",
                    CHECKS,
                    # Its default of ten seconds is less than a call may take.
                    "--request-timeout",
                    "130",
                    "--seed",
                    "1",
                ]
                result = subprocess.run([*command, *options], cwd=folder, capture_output=True, text=True)
                print(result.stdout[-3000:] if result.returncode else re.findall(r"\d+ generated.*", result.stdout))
                return result.returncode

            failures = run(whole, "--exclude-path", "/shutdown", "--phases", "coverage,fuzzing", "-n", examples)
            only_valid = ("--include-path", "/invoke", "--phases", "fuzzing", "--mode", "positive", "-n", examples)
            failures += sum(run(narrowed(whole, call, origin), *only_valid) for call in calls["anyOf"][:-1])
        lines = log.read_text()
    print(*re.findall(r"(?ms)^Traceback.*?^\w.*?$", lines)[:5], sep="\n")
    logged = [line.split() for line in lines.splitlines() if line.endswith(" ms")]
    outcomes = Counter(words[-3] for words in logged)
    print("ok:", dict(Counter(words[-5] for words in logged if words[-3] == "ok")))
    print(f"{outcomes.total()} reached a tool: {dict(outcomes)}")
    raise SystemExit(bool(failures or outcomes["internal"]))


if __name__ == "__main__":
    harness.isolate()
    main(*sys.argv[1:])
