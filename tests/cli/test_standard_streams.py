"""Closed pipes, and standard streams that are closed from the start."""

import os
import subprocess

import pytest
from helpers import SPAM, SPAMNB, classes, make_corpus, write


def into_closed_pipe(*arguments):
    read_end, write_end = os.pipe()
    os.close(read_end)
    done = subprocess.run(
        [SPAMNB, *arguments], input=SPAM, stdout=write_end, stderr=subprocess.PIPE
    )
    os.close(write_end)
    return done.returncode, done.stderr.decode()


def in_shell(line):
    done = subprocess.run(f"'{SPAMNB}' {line}", shell=True, input=SPAM, capture_output=True)
    return done.returncode, done.stdout, done.stderr.decode()


@pytest.mark.parametrize("arguments", ["classify", "classify mail", "inspect"])
def test_a_report_ends_quietly_on_a_closed_pipe(model, home, arguments):
    make_corpus(home / "mail", 10)
    assert into_closed_pipe(*arguments.split()) == (0, "")


@pytest.mark.parametrize(("command", "status"), [("dump", 1), ("filter", 75)])
def test_a_cut_dump_or_mail_is_a_failure(model, command, status):
    line = "spamnb: the output pipe was closed before the end\n"
    assert into_closed_pipe(command) == (status, line)


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("classify >&-", 1),
        ("dump >&-", 1),
        ("--help >&-", 1),
        ("filter >&-", 75),
        ("classify <&-", 1),
        ("load <&-", 1),
        ("filter <&-", 75),
    ],
)
def test_a_command_that_needs_a_closed_stream_says_so(model, line, status):
    returned, output, error = in_shell(line)
    assert (returned, output) == (status, b"")
    assert "is closed" in error and error.count("\n") == 1


def test_a_command_works_without_the_streams_that_it_does_not_need(model, home):
    write(home / "spam.eml", SPAM)
    assert in_shell("train --spam spam.eml <&- >&- 2>&-")[0] == 0
    assert classes()["spam"] == 31
    assert in_shell("classify --is spam >&-") == (0, b"", "")
    assert in_shell("classify typo 2>&-") == (1, b"", "")
