"""The key under which release 1.0 filed a mail."""

import os
from hashlib import sha256

from spamnb.legacy.identity_v1 import identity_v1


def format_1_key(raw: bytes, text_path: str) -> str:
    if not text_path:
        return identity_v1(raw)
    return f"{identity_v1(raw)}+{sha256(os.fsencode(text_path)).hexdigest()[:12]}"
