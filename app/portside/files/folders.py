"""The two folders that downloads go to."""

import os
import sys
import tempfile
from pathlib import Path

from portside.api.errors import NotAllowedError

_OWNER_ONLY = 0o700


def temp_folder() -> Path:
    """Anyone can take a name in a shared temp folder first, so a folder that is there already is checked."""
    root = Path(tempfile.gettempdir())
    if sys.platform == "win32":
        # Windows gives each user a temp folder of their own.
        return _folder_in(root, "portside", _OWNER_ONLY)
    folder = _folder_in(root, f"portside-{os.geteuid()}", _OWNER_ONLY)
    if folder.lstat().st_uid != os.geteuid():
        raise NotAllowedError(f"Refused to save in {folder}: another user owns it. Remove it, or set TMPDIR.")
    folder.chmod(_OWNER_ONLY)
    return folder


def workspace_folder(workspace_dir: str) -> Path:
    return _folder_in(Path(workspace_dir).expanduser(), "downloads", 0o777)


def _folder_in(root: Path, name: str, mode: int) -> Path:
    """`root` is the user's choice and may be a link. What is in it may not be: a cloned repository can hold links."""
    folder = root.resolve() / name
    if folder.is_symlink() or folder.resolve() != folder:
        raise NotAllowedError(f"Refused to save in {folder}: it is a link to another place. Remove the link.")
    folder.mkdir(mode, parents=True, exist_ok=True)
    return folder
