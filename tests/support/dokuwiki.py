"""Debian's DokuWiki on loopback, with one user, a few pages, and a namespace that only users may read."""

import hashlib
import socket
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx2

from tests.support.needs import absent, program
from tests.support.service import eventually

USER, PASSWORD = "ada", "spring&neap tides"
INSTALLED = Path("/usr/share/dokuwiki")
FOLDERS = ("attic", "cache", "index", "locks", "log", "media", "media_attic", "media_meta", "meta", "pages/crew", "tmp")
SETTINGS = """<?php
$conf['title'] = 'Harbour wiki';
$conf['savedir'] = '{folder}/data';
$conf['useacl'] = 1;
$conf['updatecheck'] = 0;
$conf['dnslookups'] = 0;
$conf['autopasswd'] = 0;
"""
PAGES = {
    "start": "====== Harbour ======\nWelcome. See the [[lights]], the [[moorings]] and the [[crew:rota]].",
    "lights": "====== Lights ======\nThe breakwater lantern flashes green every 7 seconds.",
    "moorings": "====== Moorings ======\n^ Berth ^ Depth ^\n| North quay | 4.5 m |\n| Fish dock | 3.2 m |",
    "crew/rota": "====== Rota ======\nThe night watch on Friday is Ingrid.",
}


class DokuWiki:
    """Use it in a `with`. `url` is the site, and `pages` the folder of its texts."""

    def __enter__(self):
        php = program("php")
        if not INSTALLED.is_dir():
            absent("needs Debian's dokuwiki package")
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            self._fill(folder)
            with socket.create_server(("127.0.0.1", 0)) as free:
                address = f"127.0.0.1:{free.getsockname()[1]}"
            self.url = f"http://{address}"
            (folder / "router.php").write_text(
                f"<?php define('DOKU_CONF', '{folder}/'); $path = $_SERVER['SCRIPT_FILENAME'];"
                "if (!str_ends_with($path, '.php')) return false; chdir(dirname($path)); require $path;"
            )
            command = [php, "-d", f"session.save_path={folder}", "-S", address, "-t", INSTALLED, folder / "router.php"]
            server = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            stack.callback(server.kill)
            eventually(self._answers)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *args):
        self._stack.close()

    def _fill(self, folder):
        for name in FOLDERS:
            (folder / "data" / name).mkdir(parents=True)
        self.pages = folder / "data" / "pages"
        for name, text in PAGES.items():
            (self.pages / f"{name}.txt").write_text(text)
        (folder / "local.php").write_text(SETTINGS.format(folder=folder))
        (folder / "acl.auth.php").write_text("* @ALL 1\n* @user 8\ncrew:* @ALL 0\ncrew:* @user 8\n")
        digest = hashlib.md5(PASSWORD.encode()).hexdigest()
        (folder / "users.auth.php").write_text(f"{USER}:{digest}:Ada Byron:ada@example.com:user\n")

    def _answers(self):
        with suppress(httpx2.TransportError), httpx2.Client(trust_env=False, verify=False, timeout=30) as http:
            # A page can be found once it has been indexed.
            for name in PAGES:
                http.get(f"{self.url}/lib/exe/taskrunner.php", params={"id": name.replace("/", ":")})
            return http.get(f"{self.url}/doku.php").is_success
