"""Writing a film or an export, over nothing but an earlier one."""

from pathlib import Path

from evoloom.errors import EvoloomError
from evoloom.storage.files import write_files, writing

MARK = "written_by_evoloom"
MARK_WITHIN = 1024  # bytes from the start of a file; a GIF's palette comes first


def save(path: Path, content: bytes) -> None:
    """Write a file whose content bears ``MARK``."""
    path = path.expanduser()
    with writing(path):
        if path.exists() and not _replaceable(path):
            raise EvoloomError(f"{path} exists, and is not an earlier export or replay. Move it, or use another name.")
        path.parent.mkdir(parents=True, exist_ok=True)
    write_files(path.parent, {path.name: content})


def _replaceable(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(MARK_WITHIN)
    return not start or MARK.encode() in start
