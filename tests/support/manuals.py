"""The index files of small manuals."""

import zlib


def inventory(lines):
    """Sphinx's objects.inv."""
    header = "# Sphinx inventory version 2\n# Project: x\n# Version: 1\n# The remainder of this file is compressed.\n"
    return header.encode() + zlib.compress("".join(f"{line}\n" for line in lines).encode())
