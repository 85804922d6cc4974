"""The Tesseract program. It is handed only pixels that we have decoded, never a file from the web."""

import ctypes
import math
import os
import re
import signal
import subprocess
import sys
import time
from functools import partial
from typing import NamedTuple

from portside.api.errors import NotConfiguredError
from portside.convert.ocr.locate import find_tesseract, install_command
from portside.convert.ocr.preprocess import Pixels
from portside.convert.pdf.geometry import Box

# Its page segmentation modes: find the script, take all as one block, and find text wherever it is.
_SCRIPT, BLOCK, SPARSE = 0, 6, 11
# The resolution at which our pixels are 10-point type.
_DPI = 230
_PR_SET_PDEATHSIG = 1
_WORD_LEVEL = "5"


class OcrWord(NamedTuple):
    """A word, with its place in pixels."""

    text: str
    box: Box
    # Out of 100.
    confidence: float


class Tesseract:
    """A run raises `subprocess.TimeoutExpired` at the deadline, and `subprocess.CalledProcessError` if it fails."""

    def __init__(self, executable: str) -> None:
        self.path = find_tesseract(executable, os.environ)
        # A `time.time()`.
        self.deadline = math.inf
        try:
            self.installed = set(self._run("--list-langs").splitlines()[1:])
        except (OSError, subprocess.CalledProcessError):
            raise NotConfiguredError(f"{self.path} does not run. Install Tesseract with: {install_command()}") from None

    def words(self, ink: Pixels, languages: tuple[str, ...], mode: int) -> list[OcrWord]:
        options = ("-l", "+".join(languages), "-c", "tessedit_create_tsv=1", "-c", "tessedit_do_invert=0")
        found = []
        for row in self._read(ink, mode, *options).split("\n"):
            level, *numbers, text = row.split("\t") if "\t" in row else ("", "")
            if level == _WORD_LEVEL and text.strip():
                *_, left, top, width, height, confidence = map(float, numbers)
                box = Box(left, top, left + width, top + height)
                found.append(OcrWord(text.strip(), box, confidence))
        return found

    def script(self, ink: Pixels) -> str:
        """The name of the page's script. It is empty with too little text, or without Tesseract's data for this."""
        try:
            report = self._read(ink, _SCRIPT, "-l", "osd", "-c", "min_characters_to_try=20")
        except subprocess.CalledProcessError:
            return ""
        return found[1] if (found := re.search(r"Script: (\w+)", report)) else ""

    def _read(self, ink: Pixels, mode: int, *options: str) -> str:
        picture = b"P5 %d %d 255\n" % ink.shape[::-1] + (255 - ink).tobytes()
        return self._run("stdin", "stdout", "--dpi", str(_DPI), "--psm", str(mode), *options, picture=picture)

    def _run(self, *arguments: str, picture: bytes = b"") -> str:
        # A cancelled call kills its worker, and Tesseract must end with it.
        die_with_parent = (
            partial(ctypes.CDLL(None).prctl, _PR_SET_PDEATHSIG, signal.SIGKILL) if sys.platform == "linux" else None
        )
        done = subprocess.run(
            [self.path, *arguments],
            input=picture,
            capture_output=True,
            check=True,
            timeout=None if self.deadline == math.inf else self.deadline - time.time(),
            # Its threads slow it down on busy cores.
            env={**os.environ, "OMP_THREAD_LIMIT": "1"},
            preexec_fn=die_with_parent,
        )
        return done.stdout.decode(errors="replace")
