"""Which Tesseract to run: the one in the settings, else one on PATH, else one where its installers put it."""

import platform
import shutil
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from portside.api.errors import NotConfiguredError

# A program that is started from the Dock does not have these on its PATH.
_MAC_FOLDERS = ("/opt/homebrew/bin", "/usr/local/bin", "/opt/local/bin")
_WINDOWS_ROOTS = ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")
# By `sys.platform`, or by a Linux system's ID or ID_LIKE.
_INSTALL_COMMANDS = {
    "darwin": "brew install tesseract",
    "win32": "winget install UB-Mannheim.TesseractOCR",
    "debian": "sudo apt-get install tesseract-ocr",
    "fedora": "sudo dnf install tesseract",
    "arch": "sudo pacman -S tesseract tesseract-data-eng",
    "alpine": "apk add tesseract-ocr tesseract-ocr-data-eng",
    "suse": "sudo zypper install tesseract-ocr",
}
_ELSEWHERE = "conda install -c conda-forge tesseract"


def find_tesseract(executable: str, environ: Mapping[str, str]) -> str:
    """The path of the program."""
    roots = [Path(environ[name]) for name in _WINDOWS_ROOTS if name in environ]
    folders = [root / place for root in roots for place in ("Tesseract-OCR", "Programs/Tesseract-OCR")]
    folders += map(Path, _MAC_FOLDERS if sys.platform == "darwin" else ())
    usual = ["tesseract", *(folder / "tesseract" for folder in folders)]
    for candidate in [Path(executable).expanduser()] if executable else usual:
        if found := shutil.which(str(candidate), path=environ.get("PATH", "")):
            return found
    if executable:
        raise NotConfiguredError(
            f"{executable} is not a program. Correct ocr.executable, or clear it and install Tesseract with: "
            f"{install_command()}"
        )
    raise NotConfiguredError(f"Text recognition needs Tesseract. Install it with: {install_command()}")


def install_command() -> str:
    systems = [sys.platform]
    with suppress(OSError):
        release = platform.freedesktop_os_release()
        systems += [release["ID"], *release.get("ID_LIKE", "").split()]
    return next((_INSTALL_COMMANDS[name] for name in systems if name in _INSTALL_COMMANDS), _ELSEWHERE)
