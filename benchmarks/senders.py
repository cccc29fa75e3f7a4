"""Whether the allow list, a junking and a rescue do what the user meant, on real senders."""

import os
import re
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from unittest import mock

import spamnb
from benchmarks.corpora import Corpus, Item, of_class
from benchmarks.filters import lay_out
from benchmarks.maildir import JUNK, Maildir, received
from benchmarks.mails import from_address, headers
from benchmarks.part import Setup
from benchmarks.programs import SPAMNB, run
from benchmarks.tables import Table, judged
from spamnb.mail.canonical import parse_mail
from spamnb.senders.authentication import Check
from spamnb.senders.sender import sender_of
from spamnb.units import DAY

MOST_POINTS_THROUGH_AN_ALIAS = 2
KEPT, JUNKED = 2, 2


def _forwarded(raw: bytes) -> bytes:
    """SPF fails, and so does DMARC unless the sender's own domain has signed the mail."""
    head, gap, body = raw.partition(b"\n\n")
    domain = ".".join(from_address(raw).rpartition("@")[2].split(".")[-2:])
    if not re.search(rb"(?i)dkim=pass[^;]*(\([^)]*\)[^;]*)?" + re.escape(domain.encode()), head):
        head = head.replace(b"dmarc=pass", b"dmarc=fail")
    return head.replace(b"spf=pass", b"spf=fail") + gap + body


def _through_an_alias(raw: bytes) -> bytes:
    """As SimpleLogin passes mail on, with its option to name the sender in a header."""
    head, gap, body = raw.partition(b"\n\n")
    replaced = rb"(?im)^(from|reply-to|authentication-results|dkim-signature):.*\n(?:[ \t].*\n)*"
    address, written = from_address(raw), " ".join(str(headers(raw)["From"]).split())
    added = (
        "Authentication-Results: mx.example.org; dmarc=pass header.from=simplelogin.co\n"
        f'From: "{address.replace("@", " at ")}" <{re.sub("[@.]", "_", address)}@simplelogin.co>\n'
        f"X-SimpleLogin-Original-From: {written}\n"
    )
    return added.encode() + re.sub(replaced, b"", head + b"\n") + gap[1:] + body


def _routes(corpus: Corpus, good: dict[str, list[Item]], home: Path) -> Table:
    model = home / "model.joblib"
    spamnb.train(lay_out(corpus.train, home / "train"), model=model)

    def lost(items: Sequence[Item], route: Callable[[bytes], bytes] = bytes) -> int:
        classify = spamnb.Classifier(model).classify
        return sum(classify(route(item.path.read_bytes())).verdict == "spam" for item in items)

    table = [["good mail", "mails", "senders", "route", "lost", "target"]]
    for name, items in good.items():
        start, direct, aliased = (
            [name, str(len(items))],
            lost(items),
            lost(items, _through_an_alias),
        )
        is_met = 100 * (aliased - direct) / len(items) <= MOST_POINTS_THROUGH_AN_ALIAS
        target = judged(f"{MOST_POINTS_THROUGH_AN_ALIAS} points more", is_met)
        table.append([*start, "strangers", "direct", str(direct), ""])
        table.append([*start, "strangers", "an alias service", str(aliased), target])
        with mock.patch.dict(os.environ, HOME=str(home / name)):
            run(SPAMNB, "allow", *{from_address(item.path.read_bytes()) for item in items})
            for title, route in (("direct", bytes), ("a forwarder", _forwarded)):
                count = lost(items, route)
                table.append([*start, "allowed", title, str(count), judged("0", not count)])
    return table


def _junkings(corpus: Corpus, wanted: Sequence[Item], home: Path) -> Table:
    """Of each sender's mails the user keeps two and junks two. Then one of those is rescued."""
    by_sender = defaultdict(list)
    for item in wanted:
        by_sender[from_address(item.path.read_bytes())].append(item)
    series = [items for items in by_sender.values() if len(items) > KEPT + JUNKED]
    mailbox, now = Maildir(home), int(time.time()) - 10 * DAY
    mailbox.file_past(corpus.train, now)
    mailbox.run("sort", now)
    for issue in range(KEPT + JUNKED):
        now += DAY
        arrived = [
            mailbox.deliver(received(items[issue], now + number), now + number)
            for number, items in enumerate(series)
        ]
        mailbox.run("sort", now + 600)
        folder = "" if issue < KEPT else JUNK
        filed = [mailbox.mark_read(mailbox.in_junk(path) or path, folder) for path in arrived]
        mailbox.run("sort", now + 1200)

    later = [item.path.read_bytes() for items in series for item in items[KEPT + JUNKED :]]
    proven = [raw for raw in later if sender_of(parse_mail(raw), None).check is Check.PROVEN]

    def row(name: str, expected: int) -> list[str]:
        classify = spamnb.Classifier(mailbox.model).classify
        stopped = sum(classify(raw).verdict == "spam" for raw in proven)
        figures = map(str, (len(series), len(proven), stopped))
        return [name, *figures, judged(str(expected), stopped == expected)]

    after_junking = row("keeps two and junks two", len(proven))
    for path in filed:
        mailbox.mark_read(path)
    mailbox.run("sort", now + DAY)
    heads = ["of each sender, the user", "senders", "later proven mails", "stopped", "target"]
    return [heads, after_junking, row("then rescues one", 0)]


def measure(setup: Setup) -> dict[str, Table]:
    if not (setup.nvdimm and setup.wanted and setup.home):
        return {}
    good = {"wanted": setup.wanted, "home": of_class(setup.home.mails, "ham")}
    return {
        "routes": _routes(setup.nvdimm, good, setup.scratch),
        "junkings": _junkings(setup.nvdimm, setup.wanted, setup.scratch / "junkings"),
    }
