"""What a test needs from outside the project. Without it the test skips, but fails in CI."""

import os
import shutil
from pathlib import Path

import pytest


def absent(reason):
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


def corpus(name):
    """The folder of one data set. Call it inside a test or a fixture."""
    folder = Path(os.environ.get("CORPORA_DIR", "corpora")).resolve() / name
    if not folder.is_dir():
        absent(f"needs the '{name}' data set under CORPORA_DIR")
    return folder


def program(name):
    return shutil.which(name) or absent(f"needs '{name}' on PATH")


def npm_package(name):
    """The folder of a package that package.json names."""
    folder = Path(os.environ.get("NODE_MODULES", "tests/support/node_modules")).resolve() / name
    return folder if folder.is_dir() else absent(f"needs the npm package '{name}' under NODE_MODULES")
