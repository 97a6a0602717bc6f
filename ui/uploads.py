"""Where Gradio keeps convqa's uploads, and their deletion."""

import os
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from convqa import InputError


def claim_upload_folder() -> Path:
    """Point Gradio at a folder for this user's convqa alone, the same at every start.

    Gradio's own is shared with other apps, and it forgets at a restart which files it put there.
    """
    user = os.getuid() if os.name == "posix" else 0  # the owner that Windows reports for any file
    name = f"convqa-uploads-{user}"
    parent = Path(os.environ.get("GRADIO_TEMP_DIR") or tempfile.gettempdir()).resolve()
    folder = parent if parent.name == name else parent / name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if folder.is_symlink() or folder.stat().st_uid != user:  # its files are going to be deleted
        raise InputError(f"{folder} is a link, or another user's. Set GRADIO_TEMP_DIR elsewhere.")
    os.environ["GRADIO_TEMP_DIR"] = str(folder)
    return folder


def delete_old_files(folder: Path, lifetime: float) -> None:
    """A subfolder goes once it has been empty for as long, so never under an upload."""
    for parent, subfolders, files in os.walk(folder):
        for names, delete in ((files, Path.unlink), (subfolders, Path.rmdir)):
            for path in (Path(parent, name) for name in names):
                with suppress(OSError):  # not empty, or another replica was first
                    if time.time() - path.lstat().st_mtime > lifetime:
                        delete(path)
