"""A manual, and a way to record a library that holds it.

To record one for a new format: python -m tests.release.saved_library tests/release/library-FORMAT.sqlite3
"""

import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.support.origin import Origin
from tests.support.service import LOOPBACK_ONLY, run_cli

_ROWS = "".join(f"\n| Quay{number} | {number} metres of water at the lowest tide of the year |" for number in range(60))
PAGES = {
    "": "# Harbour\n\n[Keys](keys), [berths](berths) and [time](time).",
    "keys": "# Keys\n\n## Rotation\n\nSigning keys are rotated with this command:\n\n```sh\nkeyctl roll\n```",
    "berths": f"# Berths\n\n| Berth | Depth |\n|---|---|{_ROWS}",
    "time": "# 时间\n\n请运行命令来修改系统的时区。",
}


def serve_manual(origin):
    for name, text in PAGES.items():
        origin.serve(f"/docs/{name}", text, "text/markdown; charset=utf-8")
    return f"{origin.url}/docs/"


def record(out):
    with Origin() as origin, tempfile.TemporaryDirectory() as folder:
        environment = LOOPBACK_ONLY | {"PORTSIDE_LIBRARY__DIR": folder}
        run_cli("library", "--add", serve_manual(origin), "--name", "harbour", env=environment).check_returncode()
        with closing(sqlite3.connect(Path(folder, "library.sqlite3"))) as db:
            # Small pages keep the file small.
            db.execute("PRAGMA page_size = 512")
            db.execute("VACUUM INTO ?", (out,))


if __name__ == "__main__":
    record(sys.argv[1])
