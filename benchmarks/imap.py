"""`sort` on a large account behind Dovecot, on loopback.

The inbox holds the SpamAssassin corpus's ham, read, and repeated with other Message-IDs and
subjects until there are 30,000 mails. Its spam is in Junk. Each run is a new process, and its time
is wall time. A relay counts the bytes in both directions and the commands, from the greeting to
the logout and without TLS. For the later rows it hides CONDSTORE.
"""

import os
import re
import subprocess
import sys
import time
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path

from benchmarks.corpora import Item, of_class
from benchmarks.part import Setup
from benchmarks.tables import Table

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from dovecot import Dovecot
from imap_helpers import PASSWORD_COMMAND, Relay

PROGRAMS = ("dovecot", "openssl")
MAILS = 30_000
_USER = "ann"


def measure(setup: Setup) -> dict[str, Table]:
    ham, spam = (of_class(setup.corpora[0].ordered, label) for label in ("ham", "spam"))
    scratch = setup.scratch
    table = [["run", "CONDSTORE", "seconds", "round trips", "kB"]]
    with Dovecot() as server, Relay(server) as relay:
        inbox = server.maildir(_USER)
        _fill(inbox, [*islice(cycle(ham), MAILS)])
        _fill(inbox / ".Junk", spam)
        server.hand_over(server.root)
        first = {"yes": f"the first, on {MAILS:,} mails", "no": "all flags, every six hours"}
        for number, has_condstore in enumerate(first):
            if has_condstore == "no":
                relay.to_client = _without_condstore
            table.append([first[has_condstore], has_condstore, *_sort(relay, scratch)])
            _sort(relay, scratch)
            table.append(["nothing new", has_condstore, *_sort(relay, scratch)])
            (inbox / f"new/{number}.new").write_text(f"Subject: Lunch {number}\n\nAt noon?\n")
            table.append(["one new mail of one line", has_condstore, *_sort(relay, scratch)])
            next(inbox.glob(f"cur/{MAILS // 2 + number}.*")).unlink()
            table.append(["one old mail deleted", has_condstore, *_sort(relay, scratch)])
    return {"imap": table}


def _fill(folder: Path, items: Sequence[Item]) -> None:
    for part in ("cur", "new", "tmp"):
        (folder / part).mkdir(parents=True)
    for number, item in enumerate(items):
        raw = re.sub(rb"\AFrom .*\n", b"", item.path.read_bytes())
        path = folder / "cur" / f"{number}.bench:2,S"
        path.write_bytes(re.sub(rb"(?im)^(message-id: *<|subject: *)", rb"\g<1>%d." % number, raw))
        arrived = time.time() - 3600 * (len(items) - number)
        os.utime(path, (arrived, arrived))


def _without_condstore(data: bytes) -> bytes:
    return re.sub(rb" CONDSTORE| QRESYNC|\* OK \[HIGHESTMODSEQ.*\n", b"", data)


def _sort(relay: Relay, scratch: Path) -> list[str]:
    command = [sys.executable, "-m", "spamnb", "sort", relay.url(_USER)]
    command += ["--password-command", PASSWORD_COMMAND, "--model", str(scratch / "imap.joblib")]
    relay.sent.clear()
    relay.received = 0
    began = time.perf_counter()
    subprocess.run(
        command, env=os.environ | {"HOME": str(scratch)}, check=True, capture_output=True
    )
    seconds = time.perf_counter() - began
    kilobytes = (len(relay.sent) + relay.received) / 1000
    return [f"{seconds:.2f}", str(relay.sent.count(b"\n")), f"{kilobytes:,.1f}"]
