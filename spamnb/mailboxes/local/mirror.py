"""What a move in a Maildir would do to the server that mbsync or offlineimap mirrors in it.

Neither program knows a move. Each deletes the mail from one folder of the server, and uploads
the file to the other. So wherever the upload would not bring the whole mail back, we do not move.
"""

import os
import re
from contextlib import suppress
from glob import glob
from pathlib import Path

_MBSYNC_SETTINGS = ("~/.config/isyncrc", "~/.mbsyncrc")
_MBSYNC_STATES = ("~/.local/state/isync/*", "~/.mbsync/*")
_OFFLINEIMAP_STATES = (
    "~/.offlineimap/Account-*/LocalStatus*/*",
    "~/.local/share/offlineimap/Account-*/LocalStatus*/*",
)
_ALT_MAP = ".isyncuidmap.db"
_UNITS = {"": 1, "k": 1024, "m": 1024**2}


def is_mirror(folder: str) -> bool:
    """mbsync leaves a file in each folder that it opens. offlineimap only names the mail."""
    if _was_opened_by_mbsync(folder):
        return True
    with suppress(OSError):
        names = [*os.listdir(f"{folder}/new"), *os.listdir(f"{folder}/cur")]
        return any(",U=" in name for name in names)
    return False


def _was_opened_by_mbsync(folder: str) -> bool:
    return any(os.path.exists(f"{folder}/{name}") for name in (".uidvalidity", _ALT_MAP))


def is_on_server(path: str) -> bool:
    """Whether a sync program has given this file a UID, and so will miss it."""
    folder = Path(path).parent.parent
    return ",U=" in os.path.basename(path) or (folder / _ALT_MAP).exists()


def is_too_large_to_upload(path: str) -> bool:
    """mbsync would put a placeholder on the server for a file that is over its MaxSize."""
    if ",FMD5=" in os.path.basename(path):
        return False  # offlineimap's
    for size in _mbsync_settings("MaxSize"):
        written = re.match(r"(\d+)([km]?)", size.lower())
        if written and 0 < int(written[1]) * _UNITS[written[2]] < os.path.getsize(path):
            return True
    return False


def why_no_upload(source: str, target: str) -> str:
    """Why a mail that is moved between these folders would leave the server. Empty if none."""
    signs_of_sync = (_has_sync_state, _was_opened_by_mbsync)
    if any(has_sign(source) and not has_sign(target) for has_sign in signs_of_sync):
        return "your sync program does not sync that folder; let it, with `Create Both` in mbsync"
    if any(map(_pushes_only_deletions, _mbsync_settings("Sync"))):
        return "mbsync is set to delete mail there and to upload none; add PushNew to its Sync line"
    return ""


def _has_sync_state(folder: str) -> bool:
    """Only a folder that has been paired with one on the server gets a state file."""
    if os.path.exists(f"{folder}/.mbsyncstate"):
        return True
    # A state file's name ends as the folder's does, whichever layout the Maildir has.
    last_level = re.escape(os.path.basename(folder).rpartition(".")[2])
    own_places = [f"{start}*" for start in _mbsync_settings("SyncState") if start != "*"]
    patterns = [*_MBSYNC_STATES, *own_places, *_OFFLINEIMAP_STATES]
    states = [path for pattern in patterns for path in glob(os.path.expanduser(pattern))]
    named = [path for path in states if re.search(rf"[/:!.]{last_level}$", path)]
    return any(_is_state_of(folder, path) for path in named)


def _is_state_of(folder: str, state: str) -> bool:
    """Two accounts may both have a Junk, but mbsync notes the UIDVALIDITY of the one it means."""
    try:
        validity = Path(folder, ".uidvalidity").read_bytes().partition(b"\n")[0]
        return b"UidValidity %b\n" % validity in Path(state).read_bytes()[:200]
    except OSError:
        return True


def _mbsync_settings(keyword: str) -> list[str]:
    """Its values in all channels and stores. The strictest has to do."""
    values = []
    for path in _MBSYNC_SETTINGS:
        with suppress(OSError):
            text = Path(os.path.expanduser(path)).read_text("utf-8", "replace")
            values += re.findall(rf"(?im)^[ \t]*{keyword}[ \t]+([^#\n]*)", text)
    return [value.strip(' "\t') for value in values]


def _pushes_only_deletions(sync_line: str) -> bool:
    """Each word of the line is a direction, a kind of change, or the two joined."""
    words = set(sync_line.lower().replace("gone", "delete").split())
    directions = words & {"pull", "push"}
    kinds = words & {"new", "old", "renew", "upgrade", "delete", "flags"}

    def pushes(kind: str) -> bool:
        if words & {"all", "full", f"push{kind}"}:
            return True
        if directions:
            return "push" in directions and (kind in kinds or not kinds)
        return kind in kinds

    return pushes("delete") and not pushes("new")
