import json
import os
import pickle
import resource
import signal
import subprocess
import sys

import joblib
import pytest
from helpers import (
    HAM,
    SPAM,
    SPAMNB,
    about,
    classes,
    classified,
    code_blocks,
    failure,
    mail,
    make_corpus,
    output,
    run,
    unstamped,
    write,
)

import spamnb
from spamnb.store.atomic import locked
from spamnb.store.draft import Draft
from spamnb.store.file import ModelFile


def test_the_documented_lines_give_v_and_its_counts(model, home):
    program = code_blocks("docs/model.md", "python")[0].replace("model.joblib", str(model))
    report = "import json, sys; assert 'spamnb' not in sys.modules; print(json.dumps([V, n]))"
    vocabulary, n = json.loads(subprocess.check_output([sys.executable, "-c", program + report]))
    words = dict(ModelFile(str(model)).model().counts.words())
    assert "casino" in vocabulary and vocabulary == list(words)
    assert {m: (n["ham"].get(m, 0), n["spam"].get(m, 0)) for m in vocabulary} == words


def test_every_part_of_the_file_is_a_joblib_dump(model):
    run("train", "--ham", "-", stdin=HAM)
    with open(model, "rb") as file:
        while file.peek(1):
            last = joblib.load(file)
    assert [label for _, label, _, _ in last["changes"]] == ["ham"]


def test_every_changed_byte_is_noticed(model_path, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: None)  # no writer is at work on the commit record
    spamnb.train(sources=[("ham", b"garden")])
    with locked(str(model_path)) as path:
        draft = Draft(path)
        draft.ledger.records("notes")["in the journal"] = 1
        draft.save(path)
    good = model_path.read_bytes()
    for at in range(len(good)):
        model_path.write_bytes(good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :])
        with pytest.raises(spamnb.SpamnbError):
            ModelFile(str(model_path)).check_ledger()


class Trap:
    def __reduce__(self):
        return os.mkdir, ("sprung",)


def test_code_in_a_well_sealed_model_never_runs(model, home):
    draft = Draft(str(model))
    draft.settings = draft.settings._replace(stemmer=Trap())
    with pytest.raises(spamnb.SpamnbError, match="damaged"):
        draft.save("trap")
    assert "damaged" in failure("classify", "--model", "trap", stdin=HAM)
    assert not (home / "sprung").exists()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda good: b"", "empty"),
        (lambda good: good[:-300], "damaged"),
        (lambda good: good[:900] + b"\xff" + good[901:], "damaged"),
        (lambda good: good.replace(b"versionq\x03K\x03", b"versionq\x03K\x04", 1), "newer"),
        (lambda good: pickle.dumps(Trap()), "not a spamnb model"),
        (lambda good: pickle.dumps({"format": "spamnb", "version": 4}), "newer"),
    ],
)
def test_a_bad_model_is_named_and_left_alone(model, spoil, cause):
    model.write_bytes(bad := spoil(model.read_bytes()))
    for command in (["classify"], ["inspect"], ["dump"], ["forget", "-"], ["train", "--ham", "-"]):
        assert cause in failure(*command, stdin=HAM)
    done = run("filter", stdin=HAM, status=75)
    assert (done.stdout, model.read_bytes()) == (HAM, bad)


def test_writing_keeps_the_symlink_the_owner_and_the_privacy(model, home):
    (home / "link").symlink_to(model)
    owner = (1234, 1234) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown(model, *owner)
    run("train", "--ham", "-", "--model", "link", "--fresh", stdin=HAM, umask=0)
    assert (home / "link").is_symlink() and classes() == {"ham": 1}
    assert classes("--model", f"{model}.bak") == {"ham": 30, "spam": 30}
    for status in map(os.stat, model.parent.iterdir()):
        assert (status.st_uid, status.st_gid, status.st_mode & 0o777) == (*owner, 0o600)


@pytest.mark.parametrize("options", [[], ["--keep", 99], ["--fresh"]])
def test_a_model_keeps_the_mode_that_its_owner_gave_it(model, options):
    model.chmod(0o640)
    run("train", "--ham", "-", *options, stdin=HAM, umask=0o077)
    assert model.stat().st_mode & 0o777 == 0o640


def test_a_hard_linked_snapshot_does_not_change(model, home):
    os.link(model, home / "snapshot")
    run("train", "--ham", "-", stdin=HAM)
    assert (classes()["ham"], classes("--model", "snapshot")["ham"]) == (31, 30)


def test_twenty_writers_lose_no_update_and_fail_no_delivery(model, home):
    paths = [write(home / f"{n}.eml", about("spam", 100 + n)) for n in range(20)]
    writers = [subprocess.Popen([SPAMNB, "train", "--spam", path]) for path in paths]
    while any(writer.poll() is None for writer in writers):
        assert unstamped(run("filter", stdin=HAM).stdout) == HAM
    assert [writer.returncode for writer in writers] == [0] * 20
    assert classes() == {"ham": 30, "spam": 50}


KILLER = """
import os, sys, spamnb
name, fatal = sys.argv[1], int(sys.argv[2])
real, calls = getattr(os, name), []
def call(*arguments):
    calls.append(real(*arguments))
    if len(calls) == fatal:
        os.kill(os.getpid(), 9)
    return calls[-1]
setattr(os, name, call)
spamnb.train(sources=[("ham", b"Subject: " + word.encode()) for word in sys.argv[3:]])
"""


@pytest.mark.parametrize(
    ("call", "fatal", "words", "learned"),
    [
        ("fsync", 1, "a", 0),  # the record is written, but not sealed
        ("pwrite", 1, "a", 1),
        ("fsync", 3, "abc", 3),  # enough to start a compaction, which does not finish
        ("replace", 1, "abc", 3),
    ],
)
def test_a_killed_writer_leaves_a_whole_model(model, home, call, fatal, words, learned):
    done = subprocess.run([sys.executable, "-c", KILLER, call, str(fatal), *words])
    assert done.returncode == -signal.SIGKILL
    assert classes()["ham"] == 30 + learned
    run("train", "--ham", "-", stdin=HAM)
    run("train", make_corpus(home / "more", 31))
    assert classes()["ham"] == 32 + learned
    assert sorted(os.listdir(model.parent)) == ["model.joblib", "model.joblib.lock"]


def test_the_workers_of_a_killed_writer_let_go_of_the_lock(model):
    script = (
        "import os, sys; from spamnb.parallel import parallel_map;"
        "from spamnb.store.atomic import locked; parent = os.getpid()\n"
        "def work(item): os.kill(parent, 9)\n"
        "with locked(sys.argv[1]): list(parallel_map(work, range(999), int, 2))"
    )
    assert subprocess.run([sys.executable, "-c", script, model]).returncode == -signal.SIGKILL
    run("train", "--ham", "-", stdin=HAM)
    assert classes()["ham"] == 31


@pytest.mark.parametrize(("room", "options"), [(100, []), (-30_000, ["--keep", 99])])
def test_a_failed_write_leaves_the_old_model(model, room, options):
    def no_room():
        size = max(1000, len(before) + room)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    before = model.read_bytes()
    done = run("train", "--ham", "-", *options, stdin=HAM, status=1, preexec_fn=no_room)
    assert b"unchanged" in done.stderr and model.read_bytes() == before
    assert sorted(os.listdir(model.parent)) == ["model.joblib", "model.joblib.lock"]


def test_dump_and_load_lose_nothing(model, home):
    run("train", "--ham", write(home / "ü\n.txt", "café 花园"), "--keep", 99)
    run("forget", "-", stdin=mail())
    dump, answer = output("dump"), classified(SPAM, "--all")
    assert dump.splitlines() == sorted(dump.splitlines()) and "\tcafé\t" in dump
    run("train", "--fresh", "--ham", "-", stdin=HAM)
    run("load", stdin=dump.replace("\n", " \r\n \r\n").encode())
    assert (output("dump"), classified(SPAM, "--all")) == (dump, answer)
    assert classes("--model", f"{model}.bak") == {"ham": 1}


def test_load_refuses_what_is_not_a_whole_dump(model):
    dump, before = run("dump").stdout, model.read_bytes()
    for cut in (dump[:-2], dump[: dump.rindex(b"total")], dump[:5000]):
        assert "cut short" in failure("load", stdin=cut)
    assert "damaged" in failure("load", stdin=dump.replace(b"class\tham\t30", b"class\tham\t31"))
    assert "damaged" in failure("load", stdin=dump.replace(b'"casino"', b'"kasino"', 1))
    lines = dump.splitlines(keepends=True)
    for lost in (b"state\trecord", b"state\ttotal"):
        kept = b"".join(line for line in lines if not line.startswith(lost))
        assert "damaged" in failure("load", stdin=kept)
    assert "not a spamnb dump" in failure("load", stdin=b"")
    assert model.read_bytes() == before
