import hashlib
import json
import os
import pty
import re
import subprocess
from contextlib import suppress

import pytest
from helpers import (
    HAM,
    ROOT,
    SPAM,
    SPAMNB,
    TOPICS,
    about,
    failure,
    mail,
    make_corpus,
    output,
    program,
    run,
    write,
)

import spamnb
from spamnb.cli.main import COMMANDS
from spamnb.cli.manual import manual
from spamnb.report.cells import width


def on_terminal(*arguments, **environment):
    ours, theirs = pty.openpty()
    command = [SPAMNB, *map(str, arguments)]
    child = subprocess.Popen(command, stdout=theirs, stderr=theirs, env=os.environ | environment)
    os.close(theirs)
    seen = b""
    with suppress(OSError):
        while chunk := os.read(ours, 65536):
            seen += chunk
    os.close(ours)
    assert child.wait() == 0
    return seen.decode()


@pytest.mark.parametrize("options", [["--top", 5], ["--all"]])
def test_the_text_begins_with_the_class_and_adds_up(model, options):
    summary, table, *_ = output("classify", *options, stdin=SPAM).split("\n\n")
    assert summary.split()[0] == "spam"
    *weights, total = map(float, re.findall(r" ([+-]\d+\.\d{3})\b", table))
    assert sum(weights) == pytest.approx(total, abs=0.001 * len(weights))


def test_all_lists_each_term(model):
    lines = output("classify", "--all", stdin=SPAM).splitlines()
    assert any(line.startswith("lotteri (lottery) ") for line in lines)
    assert any(line.startswith("pair: ") for line in lines)


@pytest.mark.parametrize("size", [2, 3, 7])
@pytest.mark.parametrize("options", [[], ["--alpha", 0, "--all", "--measurements", "full"]])
def test_the_text_fits_80_columns_and_is_only_text(home, size, options):
    odd = mail("花园" * 9 + " \x1b[31m!\x07 \u202eevil " + "w" * 40, "=?utf-8?q?a=0Ab=1B]0;x?=")
    spamnb.train(sources=[(f"a rather long class {n}", about("ham", n)) for n in range(size)])
    spamnb.train(sources=[("a rather long class 0", odd)])
    write(home / "box/\x1b[2J.eml", odd)
    write(home / "box/2.eml", odd)
    for line in output("classify", "box", *options).split("\n"):
        assert line.isprintable() and width(line) <= 80
    assert all(map(str.isprintable, output("classify", "box", "--format", "json").split("\n")))


def test_formats_for_files_and_folders_keep_their_order(model, home):
    corpus = make_corpus(home / "c", 100)
    expected = ["ham"] * 100 + ["spam"] * 100
    assert output("classify", corpus, "--format", "label").split() == expected
    assert (
        output("classify", "c/spam/001.eml", "-", "--format", "verdict", stdin=HAM) == "spam\nham\n"
    )
    lines = output("classify", "c/ham", "--format", "json").splitlines()
    assert [json.loads(line)["source"] for line in lines] == [
        f"c/ham/{n:03}.eml" for n in range(100)
    ]


def test_with_source_adds_the_path(model, home):
    write(home / "box/a\tb.eml", HAM)
    write(home / "box/c.eml", SPAM)
    write(home / "box/d.pdf", b"%PDF-1.4")
    done = run("classify", "box", "-", "--format", "label", "--with-source", stdin=HAM)
    assert done.stdout == b"ham\tbox/a\\tb.eml\nspam\tbox/c.eml\nham\t-\n"
    assert done.stderr.startswith(b"spamnb: skipped box/d.pdf")


def test_text_can_be_typed_at_a_terminal(model):
    ours, theirs = pty.openpty()
    os.write(ours, TOPICS["spam"].encode() + b"\n\x04")
    done = subprocess.run([SPAMNB, "classify"], stdin=theirs, capture_output=True, timeout=60)
    os.close(ours)
    os.close(theirs)
    assert done.stdout.startswith(b"spam ") and b"Ctrl-D" in done.stderr


def test_a_sealed_store_is_one_line_after_what_could_be_read(model, home):
    for name in "abc":
        write(home / f"box/cur/{name}", b"Dovecot-LZ4\x0d\x2a\x9b\xc5" + bytes(40))
    assert "IMAP" in failure("classify", "box")
    write(home / "box/cur/d", HAM)
    done = run("classify", "box", "--format", "label", status=1)
    assert done.stdout == b"ham\n" and done.stderr.count(b"\n") == 1


def test_the_config_file_chooses_the_scoring(model, home):
    write(home / ".config/spamnb/config.toml", 'scoring = "textbook"\n')
    for options, scoring in (([], "textbook"), (["--scoring", "weighted"], "weighted")):
        found = json.loads(output("classify", "--format", "json", *options, stdin=SPAM))
        assert found["scoring"] == scoring


def test_is_answers_by_its_status_alone(model):
    assert run("classify", "--is", "spam", stdin=SPAM).stdout == b""
    assert run("classify", "--is", "spam", stdin=HAM, status=1).stderr == b""
    run("classify", "--is", "spma", stdin=SPAM, status=2)


@pytest.mark.parametrize("command", ["classify", "filter"])
def test_one_mail_imports_nothing_heavy(model, command):
    done = run(command, stdin=SPAM, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    modules = set(done.stderr.decode().split())
    assert "spamnb.classifier" in modules
    assert not modules & {"numpy", "scipy", "joblib", "nltk", "regex", "dataclasses", "tomlkit"}
    assert ("spamnb.reasons" in modules) == (command == "classify")


@pytest.mark.parametrize(
    ("arguments", "cause", "status"),
    [
        ("classify", "stdin is empty", 1),
        ("classify --model nowhere", "spamnb train", 1),
        ("classify typo", "typo", 1),
        ("classify empty", "no mail", 1),
        ("classify empty --is ham", "no mail", 3),
        ("classify --is=spam --model nowhere", "spamnb train", 3),
        ("classify --is spam typo", "typo", 3),
        ("classify --is spam", "stdin is empty", 3),
        ("train typo", "typo", 1),
        ("train empty", "no classes", 1),
        ("train --ham empty --spam empty", "no mail", 1),
        ("train --fresh --ham empty", "no mail", 1),
        ("train --spam -", "stdin is empty", 1),
        ("train --ham one.eml --model empty", "not a file", 1),
        ("train --class unsure=empty", "cannot name a class", 1),
        ("forget typo", "typo", 1),
        ("preprocess - --vocabulary typo", "typo", 1),
        ("train", "--help", 2),
        ("train --class work", "NAME=SOURCE", 2),
        ("classify --alpha nan", "alpha", 2),
        ("classify --alpha 1 --scoring weighted", "textbook", 2),
        ("frobnicate", "--help", 2),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_the_model(model, home, arguments, cause, status):
    (home / "empty").mkdir()
    write(home / "one.eml", HAM)
    before = model.read_bytes()
    assert cause in failure(*arguments.split(), status=status)
    assert model.read_bytes() == before


def test_where_the_model_is(home, monkeypatch):
    for variable, value, path in (
        ("XDG_DATA_HOME", home / "data", "data/spamnb/model.joblib"),
        ("SPAMNB_MODEL", "named.gz", "named.gz"),
    ):
        monkeypatch.setenv(variable, str(value))
        run("train", "--ham", "-", stdin=HAM)
        assert (home / path).read_bytes().startswith(b"\x80\x03")


def test_a_terminal_gets_a_summary_and_colour(home, model_path):
    corpus = make_corpus(home / "c", 60, TOPICS)
    spam = write(home / "spam.eml", SPAM)
    for path in [*corpus.glob("*/*")]:  # named as the public corpus's mails are
        path.rename(path.with_name(f"00{path.stem}.{hashlib.md5(path.read_bytes()).hexdigest()}"))
    said = on_terminal("train", corpus)
    assert "Learned 60 ham, 60 spam, 60 work" in said and str(model_path) in said
    assert "Reading mail" in said and "spamnb train --fresh ~/Maildir" in said
    assert "\x1b[" in on_terminal("classify", spam)
    assert "\x1b[" not in on_terminal("classify", spam, NO_COLOR="1")


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_an_example_and_is_documented(command):
    assert f"spamnb {command}" in output(command, "--help").partition("Example:")[2]
    assert f"`{command}" in (ROOT / "docs/commands.md").read_text()


def test_version_and_completion():
    assert output("--version") == f"spamnb {spamnb.__version__}\n"
    asking = {"_SPAMNB_COMPLETE": "bash_complete", "COMP_WORDS": "spamnb cl", "COMP_CWORD": "1"}
    assert run(env=os.environ | asking).stdout == b"plain,classify\n"


def test_the_man_page_is_current_and_renders():
    page = ROOT / "docs/spamnb.1"
    assert page.read_text() == manual() + "\n", "run `make man`"
    done = subprocess.run([program("man"), "--warnings", "-l", page], capture_output=True)
    assert b"spamassassin" in done.stdout and b"warning" not in done.stderr
