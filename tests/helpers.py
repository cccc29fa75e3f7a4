"""Small mails of our own writing, and ways to run the real commands."""

import json
import os
import random
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
CORPUS = ROOT / "corpus"
needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="no corpus/; run `make test-corpus`")
SPAMNB = Path(sys.executable).with_name("spamnb")
ENVELOPE = b"From ann@example.com Mon Jan  5 10:00:00 2026\n"
TOPICS = {
    "ham": "garden rota water compost seedlings meeting tomato shed fence weekend harvest spade",
    "spam": "casino jackpot bonus winner prize lottery claim cash pills cheap offer unsubscribe",
    "work": "deadline budget review quarter client slides agenda roadmap hiring sprint memo desk",
}


def mail(body="Please water the marigolds.", subject="Rota", headers=""):
    return f"From: Ann <ann@example.com>\nSubject: {subject}\n{headers}\n{body}\n".encode()


def about(topic, number):
    """A mail on the topic. A higher number is a day later."""
    words = random.Random(f"{topic}{number}").choices(TOPICS[topic].split(), k=30)
    date = f"Date: {number % 28 + 1} Jan {1990 + number // 28 % 30} 10:00:00 +0000\n"
    raw = mail(" ".join(words), " ".join(words[:3]), f"{date}Message-ID: <{number}@example.com>\n")
    return raw.replace(b"ann@", sender_of(topic, number), 1)


def sender_of(topic, number):
    """Good mail is Ann's, and each spam a stranger's."""
    return b"x%d@" % number if topic == "spam" else b"ann@"


HAM, SPAM = about("ham", 1000), about("spam", 1000)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def make_corpus(folder, size=30, topics=("ham", "spam")):
    for topic in topics:
        for number in range(size):
            write(folder / topic / f"{number:03}.eml", about(topic, number))
    return folder


def make_maildir(folder):
    for box in ("", ".Junk"):
        for part in ("cur", "new", "tmp"):
            (folder / box / part).mkdir(parents=True, exist_ok=True)
    return folder


def mbox(*mails):
    return b"".join(ENVELOPE + raw.replace(b"\nFrom ", b"\n>From ") + b"\n" for raw in mails)


def run(*arguments, stdin=b"", status=0, **options):
    done = subprocess.run(
        [SPAMNB, *map(str, arguments)], input=stdin, capture_output=True, timeout=300, **options
    )
    assert done.returncode == status, done.stderr
    assert b"Traceback" not in done.stderr and b"a bug" not in done.stderr
    return done


def output(*arguments, stdin=b""):
    return run(*arguments, stdin=stdin).stdout.decode()


def failure(*arguments, stdin=b"", status=1):
    """The one line that a failing command prints."""
    (line,) = run(*arguments, stdin=stdin, status=status).stderr.decode().splitlines()
    return line


def classified(raw, *options):
    return json.loads(output("classify", "--format", "json", *options, stdin=raw))


def classes(*options):
    return json.loads(output("inspect", "--format", "json", *options))["classes"]


def counts(*options):
    return [line for line in output("dump", *options).splitlines() if not line.startswith("state")]


def unstamped(raw):
    """The mail less the first X-Spamnb line."""
    start = raw.index(b"X-Spamnb: ")
    return raw[:start] + raw[raw.index(b"\n", start) + 1 :]


def program(name):
    path = shutil.which(name, path=f"{os.environ['PATH']}:/usr/lib/dovecot")
    if path is None:
        (pytest.fail if os.environ.get("SPAMNB_REQUIRE_PROGRAMS") else pytest.skip)(
            f"{name} is not installed"
        )
    return path


def code_blocks(page, language):
    pieces = (ROOT / page).read_text().split("```")[1::2]
    return [piece.partition("\n")[2] for piece in pieces if piece.startswith(f"{language}\n")]


def connect(address="s.sock"):
    """To a loopback port, or to a Unix socket by its relative path, which is short enough."""
    is_port = isinstance(address, int)
    client = socket.socket(socket.AF_INET if is_port else socket.AF_UNIX)
    client.settimeout(20)
    try:
        client.connect(("127.0.0.1", address) if is_port else os.path.relpath(address))
    except OSError:
        client.close()
        raise
    return client
