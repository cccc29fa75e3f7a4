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
    ROOT,
    SPAM,
    SPAMNB,
    about,
    classes,
    classified,
    failure,
    mail,
    output,
    run,
    unstamped,
    write,
)

import spamnb
from spamnb.store.file import ModelFile, write_model


def test_plain_joblib_opens_the_model(model):
    stored = joblib.load(model)
    assert (stored["version"], stored["classes"]) == (1, {"ham": 30, "spam": 30})
    assert b"\ncasino\t0 " in stored["tables"]


def test_a_model_of_format_1_opens_whole(home):
    """The two files are never regenerated: they stand for models that users have."""
    stored = ROOT / "tests/formats/1.joblib"
    assert output("dump", "--model", stored) == stored.with_suffix(".dump").read_text()
    assert classified(SPAM, "--model", stored)["label"] == "spam"
    run("load", stdin=stored.with_suffix(".dump").read_bytes())
    assert classes() == classes("--model", stored)


def test_every_changed_byte_is_noticed(model_path):
    spamnb.train(sources=[("ham", b"garden")])
    good = model_path.read_bytes()
    for at in range(len(good)):
        model_path.write_bytes(good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :])
        with pytest.raises(spamnb.SpamnbError):
            ModelFile(str(model_path)).check_ledger()


class Trap:
    def __reduce__(self):
        return os.mkdir, ("sprung",)


def test_code_in_a_well_sealed_model_never_runs(model, home):
    file = ModelFile(str(model))
    stored = file.model()
    stored.settings = stored.settings._replace(stemmer=Trap())
    with open("trap", "wb") as trap:
        write_model(trap, stored, file.ledger())
    assert "damaged" in failure("classify", "--model", "trap", stdin=HAM)
    assert not (home / "sprung").exists()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda good: b"", "empty"),
        (lambda good: good[:-300], "damaged"),
        (lambda good: good[:900] + b"\xff" + good[901:], "damaged"),
        (lambda good: pickle.dumps(Trap()), "not a spamnb model"),
        (lambda good: pickle.dumps({"format": "spamnb", "version": 2}), "newer"),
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


def test_twenty_writers_lose_no_update_and_fail_no_delivery(model, home):
    paths = [write(home / f"{n}.eml", about("spam", 100 + n)) for n in range(20)]
    writers = [subprocess.Popen([SPAMNB, "train", "--spam", path]) for path in paths]
    while any(writer.poll() is None for writer in writers):
        assert unstamped(run("filter", stdin=HAM).stdout) == HAM
    assert [writer.returncode for writer in writers] == [0] * 20
    assert classes() == {"ham": 30, "spam": 50}


@pytest.mark.parametrize("call", ["fchown", "fsync", "replace"])
def test_a_killed_writer_leaves_a_whole_model_and_no_growing_litter(model, call):
    script = (
        "import os, sys, spamnb; real = getattr(os, sys.argv[1]);"
        "setattr(os, sys.argv[1], lambda *a: (real(*a), os.kill(os.getpid(), 9)));"
        "spamnb.train(sources=[('ham', b'Subject: ' + sys.argv[2].encode())])"
    )
    for attempt in "abc":
        done = subprocess.run([sys.executable, "-c", script, call, attempt])
        assert done.returncode == -signal.SIGKILL
    assert classes()["ham"] == (33 if call == "replace" else 30)
    assert len(os.listdir(model.parent)) <= 3
    run("train", "--ham", "-", stdin=HAM)
    assert sorted(os.listdir(model.parent)) == ["model.joblib", "model.joblib.lock"]


def test_the_workers_of_a_killed_writer_let_go_of_the_lock(model):
    script = (
        "import os, sys, time; from spamnb.parallel import parallel_map;"
        "from spamnb.store.atomic import locked; parent = os.getpid()\n"
        "def work(item): os.kill(parent, 9); time.sleep(600)\n"
        "with locked(sys.argv[1]): list(parallel_map(work, range(999), int, 2))"
    )
    assert subprocess.run([sys.executable, "-c", script, model]).returncode == -signal.SIGKILL
    run("train", "--ham", "-", stdin=HAM)
    assert classes()["ham"] == 31


def test_a_failed_write_leaves_the_old_model(model):
    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    before = model.read_bytes()
    done = run("train", "--ham", "-", stdin=HAM, status=1, preexec_fn=no_room)
    assert b"unchanged" in done.stderr and model.read_bytes() == before
    assert sorted(os.listdir(model.parent)) == ["model.joblib", "model.joblib.lock"]


def test_dump_and_load_lose_nothing(model, home):
    run("train", "--ham", write(home / "ü\n.txt", "café 花园"), "--keep", 99)
    run("forget", "-", stdin=mail())
    dump, answer = output("dump"), classified(SPAM, "--all")
    assert dump.splitlines() == sorted(dump.splitlines()) and "\tcafé\t" in dump
    run("train", "--fresh", "--ham", "-", stdin=HAM)
    run("load", stdin=dump.replace("\n", "\r\n").encode())
    assert (output("dump"), classified(SPAM, "--all")) == (dump, answer)
    assert classes("--model", f"{model}.bak") == {"ham": 1}


def test_load_refuses_what_is_not_a_whole_dump(model):
    dump, before = run("dump").stdout, model.read_bytes()
    for cut in (dump[:-2], dump[: dump.rindex(b"total")], dump[:5000]):
        assert "cut short" in failure("load", stdin=cut)
    assert "damaged" in failure("load", stdin=dump.replace(b"class\tham\t30", b"class\tham\t31"))
    assert "not a spamnb dump" in failure("load", stdin=b"")
    assert model.read_bytes() == before
