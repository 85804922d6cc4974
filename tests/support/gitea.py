"""A real Gitea on loopback, with one user and one public repository."""

import base64
import os
import re
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx2
import pyotp

from tests.support.needs import program
from tests.support.service import eventually

USER, PASSWORD, REPOSITORY = "ada", "low-water-at-noon", "tides"
# Gitea refuses to run as root.
UNPRIVILEGED = "nobody"
# Everything that would reach another host is off.
SETTINGS = """
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[indexer]
ISSUE_INDEXER_TYPE = db
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
"""


class Gitea:
    """Use it in a `with`. `url` is the site, and `repository_url` the repository, whose branch is `main`."""

    def __enter__(self):
        with ExitStack() as stack:
            self._start(stack)
            self.api("POST", "/user/repos", name=REPOSITORY, auto_init=True, default_branch="main")
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *args):
        self._stack.close()

    def api(self, method, path, **body):
        """The JSON of one API call as the user. A `path` with no leading slash is relative to the repository."""
        path = path if path.startswith("/") else f"/repos/{USER}/{REPOSITORY}/{path}"
        response = self._http.request(method, f"/api/v1{path}", json=body or None)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def commit(self, path, text, message, replaces=None, **options):
        """Writes a file. `replaces` is the result of the commit that last wrote it."""
        if replaces:
            options["sha"] = replaces["content"]["sha"]
        method = "PUT" if replaces else "POST"
        return self.api(method, f"contents/{path}", content=encoded(text), message=message, **options)

    def turn_on_two_factor(self):
        """As a person does it, and returns the key. The API then takes no password."""
        with httpx2.Client(base_url=self.url, trust_env=False, verify=False, follow_redirects=True) as http:
            http.post("/user/login", data={"user_name": USER, "password": PASSWORD})
            page = http.get(enrol := "/user/settings/security/two_factor/enroll").text
            key = re.search(r"\b[A-Z2-7]{32,}\b", re.sub(r"data:image[^\"]*", "", page))[0]
            done = http.post(enrol, data={"passcode": pyotp.TOTP(key).now(), "_csrf": http.cookies.get("_csrf", "")})
            assert done.url.path == "/user/settings/security"
        return key

    def _start(self, stack):
        gitea = program("gitea")
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        self.repository_url = f"{self.url}/{USER}/{REPOSITORY}"
        config = folder / "app.ini"
        config.write_text(SETTINGS.format(folder=folder, port=port))
        options = {"cwd": folder, "env": {"PATH": os.environ["PATH"], "HOME": str(folder)}}
        if os.name == "posix" and os.geteuid() == 0:
            for path in (folder, config):
                shutil.chown(path, UNPRIVILEGED)
            options["user"] = options["env"]["USER"] = UNPRIVILEGED

        command = [gitea, "--config", config]
        log = folder / "log.txt"
        output = stack.enter_context(log.open("wb"))
        server = stack.enter_context(subprocess.Popen([*command, "web"], stdout=output, stderr=output, **options))
        stack.callback(server.kill)
        self._http = stack.enter_context(
            httpx2.Client(base_url=self.url, auth=(USER, PASSWORD), trust_env=False, verify=False, timeout=60)
        )

        def answers():
            assert server.poll() is None, log.read_text()
            with suppress(httpx2.TransportError):
                return self._http.get("/api/healthz", auth=None).is_success

        eventually(answers, seconds=120)
        account = ["--username", USER, "--password", PASSWORD, "--email", f"{USER}@example.com"]
        made = subprocess.run([*command, "admin", "user", "create", *account], capture_output=True, **options)
        assert made.returncode == 0, made.stderr


def encoded(text):
    return base64.b64encode(text.encode()).decode()
