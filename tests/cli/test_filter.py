import fcntl
import os
import re
import subprocess
import sys

import pytest
from helpers import ENVELOPE, HAM, SPAM, SPAMNB, mail, run, unstamped, write
from hypothesis import given, settings
from hypothesis import strategies as st

from spamnb.report.headers import with_headers

PIECES = [b"\n", b"\r\n", b"\r", b" ", b"From ", b"Subject: x", b":", ENVELOPE]
ANY_BYTES = st.lists(st.sampled_from(PIECES) | st.binary(max_size=9)).map(b"".join)


@given(ANY_BYTES)
def test_the_splice_changes_no_other_byte(raw):
    assert unstamped(with_headers(raw, [("X-Spamnb", "ham")])) == raw


@settings(max_examples=15)
@given(ANY_BYTES)
def test_the_command_changes_no_other_byte(model, raw):
    assert unstamped(run("filter", stdin=raw).stdout) == raw


def test_the_header_follows_the_envelope_with_the_mails_line_ending(model):
    lines = run("filter", stdin=ENVELOPE + SPAM.replace(b"\n", b"\r\n")).stdout.splitlines(True)
    assert lines[0] == ENVELOPE
    assert re.fullmatch(
        rb"X-Spamnb: spam; probability=[01]\.\d{4}; threshold=0\.\d{4}\r\n", lines[1]
    )


def test_an_unsure_header_does_not_hold_the_word_spam(model):
    header = run("filter", "--threshold", 1, stdin=SPAM).stdout.splitlines()[0]
    assert header.startswith(b"X-Spamnb: unsure;") and b"spam" not in header[9:]


def test_a_forged_verdict_is_dropped_but_a_quoted_one_is_not(model):
    body = "X-Spamnb: quoted"
    forged = mail(body, headers="x-spamnb : ham;\n folded\nX-Spamnb-Other: 1\n")
    assert unstamped(run("filter", stdin=forged).stdout) == mail(
        body, headers="X-Spamnb-Other: 1\n"
    )


@pytest.mark.parametrize(
    ("raw", "ours"),
    [
        (SPAM, rb"X-Spam-Flag: YES\nX-Spam-Status: Yes, .*=SPAMNB_SPAM\nX-Spam-Level: \*{5,}\n"),
        (HAM, rb"X-Spam-Status: No, .*=SPAMNB_HAM\nX-Spam-Level:\n"),
    ],
    ids=["spam", "ham has no flag"],
)
def test_spamassassin_headers_replace_incoming_ones(model, raw, ours):
    incoming = b"X-Spam-Flag: MAYBE\nX-Spam-Status: Maybe,\n\tx\nX-Spam-Level: *\n" + raw
    assert run("filter", stdin=incoming).stdout.endswith(incoming)
    stamped = run("filter", "--spamassassin-headers", stdin=incoming).stdout
    assert re.fullmatch(ours + re.escape(raw), unstamped(stamped))


@pytest.mark.parametrize(
    "arguments",
    [
        ["filter", "--model", "missing"],
        ["filter", "--bogus"],
        ["filter", "--threshold", "7"],
        ["filter", "extra"],
        ["--model", "m", "filter"],
    ],
)
def test_a_failure_passes_the_mail_on_with_75(model, arguments):
    done = run(*arguments, stdin=SPAM, status=75)
    assert done.stdout == SPAM and done.stderr.count(b"\n") == 1


def test_a_bad_config_file_passes_the_mail_on(model, home):
    write(home / ".config/spamnb/config.toml", "treshold = 0.9")
    done = run("filter", stdin=SPAM, status=75)
    assert done.stdout == SPAM and b"treshold" in done.stderr


def with_scorer(expression, raw=SPAM):
    script = f"""if True:
        import time, spamnb.cli.filter as command
        from spamnb.features.extract import Extractor
        command.DEADLINE_SECONDS = command.SECOND_TRY_SECONDS = 2
        features = Extractor.features
        Extractor.features = lambda self, mail, *more: {expression}
        from spamnb.cli.main import main
        main()"""
    return subprocess.run([sys.executable, "-c", script, "filter"], input=raw, capture_output=True)


def test_a_bug_in_the_scorer_passes_the_mail_on(model):
    done = with_scorer("1 / 0")
    assert (done.returncode, done.stdout) == (75, SPAM)


def test_a_scorer_that_hangs_gives_unsure(model):
    done = with_scorer("time.sleep(600)")
    assert (done.returncode, unstamped(done.stdout)) == (0, SPAM)
    assert done.stdout.startswith(b"X-Spamnb: unsure;") and b"out of time" in done.stdout


def test_a_mail_that_is_slow_to_score_is_judged_by_its_start(model):
    slow_if_long = "time.sleep(600) if len(mail.text) > 100_000 else features(self, mail, *more)"
    raw = SPAM + b"casino jackpot bonus\n" * 10_000
    done = with_scorer(slow_if_long, raw)
    assert done.stdout.startswith(b"X-Spamnb: spam;") and unstamped(done.stdout) == raw


def test_a_mail_past_the_size_limit_is_judged_and_goes_through_whole(model):
    raw = SPAM + b"x" * 103_000_000
    out = run("filter", stdin=raw).stdout
    assert out.startswith(b"X-Spamnb: spam;") and (unstamped(out) == raw) is True


@pytest.mark.parametrize("redirection", [">/dev/full", ">&-"])
def test_a_failed_write_exits_75(model, redirection):
    done = subprocess.run(f"{SPAMNB} filter {redirection}", shell=True, input=SPAM, stderr=-1)
    assert done.returncode == 75 and done.stderr.count(b"\n") == 1


def test_a_non_blocking_pipe_does_not_cut_the_mail(model, home):
    raw = SPAM + b"filler\n" * 100_000
    read_end, write_end = os.pipe()
    os.set_blocking(write_end, False)
    with write(home / "m", raw).open("rb") as stdin, open(read_end, "rb") as out:
        child = subprocess.Popen([SPAMNB, "filter"], stdin=stdin, stdout=write_end)
        os.close(write_end)
        assert unstamped(out.read()) == raw and child.wait() == 0


def test_it_does_not_wait_for_a_writer(model):
    with open(f"{model}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert run("filter", stdin=SPAM).stdout.startswith(b"X-Spamnb: spam;")
