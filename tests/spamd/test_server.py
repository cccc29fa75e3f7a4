import fcntl
import gc
import os
import re
import socket
import subprocess
import time
import weakref
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from helpers import (
    HAM,
    ROOT,
    SPAM,
    about,
    classes,
    connect,
    failure,
    make_corpus,
    output,
    program,
    run,
    write,
)

from spamnb.scoring.judge import Options
from spamnb.spamd import service

pytestmark = pytest.mark.usefixtures("model")


def spamc(*options, stdin=SPAM, status=0):
    where = [] if "-p" in options else ["-U", "s.sock"]
    command = [program("spamc"), "-F", os.devnull, "-x", *where, *options]
    done = subprocess.run(command, input=stdin, capture_output=True, timeout=120)
    assert done.returncode == status
    return done.stdout


def request(command="CHECK", body=SPAM, headers="", version="1.5"):
    return (
        f"{command} SPAMC/{version}\r\n{headers}Content-length: {len(body)}\r\n\r\n".encode() + body
    )


def finish(client, data):
    with client, client.makefile("rb") as replies:
        if data:
            client.sendall(data)
            client.shutdown(socket.SHUT_WR)
        return replies.read()


def ask(data, address="s.sock"):
    return finish(connect(address), data)


def tell(raw, user="ann"):
    return request("TELL", raw, f"User: {user}\r\nMessage-class: ham\r\nSet: local\r\n")


def test_spamc_gets_what_filter_gives(serve):
    serve()
    for raw in (SPAM, HAM, SPAM.replace(b"\n", b"\r\n")):
        filtered = run("filter", "--spamassassin-headers", stdin=raw).stdout
        assert spamc(stdin=raw) == spamc("--headers", stdin=raw) == filtered


def test_it_serves_on_a_python_built_without_epollexclusive(serve, home, monkeypatch):
    write(home / "site/sitecustomize.py", "import select\nvars(select).pop('EPOLLEXCLUSIVE', 0)\n")
    monkeypatch.setenv("PYTHONPATH", str(home / "site"), prepend=os.pathsep)
    serve()
    assert spamc("-t", "10", "-y") == b"SPAMNB_SPAM"


def test_each_command(serve):
    serve()
    assert b"SPAMD/1.5 0" in spamc("-K")
    score, required = map(float, spamc("-c", status=1).split(b"/"))
    assert score >= required == 5 > float(spamc("-c", stdin=HAM).split(b"/")[0])
    assert spamc("-y") == b"SPAMNB_SPAM"
    assert b"verdict: spam" in spamc("-r") and b"verdict: ham" in spamc("-R", stdin=HAM)
    assert spamc("-r", stdin=HAM) == b"" == ask(b"SKIP SPAMC/1.5\r\n\r\n")


def test_exim_gets_no_content_length(serve):
    serve()
    reply = ask(request("REPORT", version="1.2"))
    assert re.match(rb"SPAMD/1.1 0 EX_OK\r\nSpam: True ; \d+\.\d / 5\.0\r\n\r\nspam ", reply)
    assert reply.isascii() and reply.splitlines()[-1].startswith(b"X-Spamnb: spam; probability=")


def test_zlib(serve):
    serve()
    assert ask(request("PROCESS", zlib.compress(SPAM), "Compress: zlib\r\n")).endswith(SPAM)


def test_tell_is_on_disk_when_answered(serve):
    serve()
    assert b"successfully" in spamc("-L", "spam")
    assert classes() == {"ham": 30, "spam": 31}
    assert b"already" in spamc("-L", "spam")
    assert b"successfully" in spamc("-L", "forget")
    assert classes() == {"ham": 30, "spam": 30}


def test_tcp_takes_a_tell_only_when_asked(serve):
    for options, answer in (([], b"EX_NOPERM"), (["--allow-tell"], b"DidSet: local")):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        serve("--listen", f"127.0.0.1:{port}", *options, socket=port)
        assert spamc("-d", "127.0.0.1", "-p", str(port), "-y") == b"SPAMNB_SPAM"
        assert answer in ask(tell(HAM), port)


def test_a_changed_model_is_seen_and_a_damaged_one_loses_no_mail(serve, model, home):
    serve("--jobs", "1")
    run("train", "--fresh", "--ham", "-", stdin=HAM)
    assert spamc("-y") == b"SPAMNB_UNSURE"
    write(home / "bad", "junk").replace(model)
    assert ask(request("PROCESS")) == b"SPAMD/1.0 75 EX_TEMPFAIL see the server's log\r\n"


def test_bad_requests_get_an_error_and_no_body(serve):
    serve()
    for data in (
        b"GET / HTTP/1.0\r\n\r\n",
        b"x" * 50_000,
        b"CHECK SPAMC/1.5\r\nno colon\r\n\r\n",
        b"CHECK SPAMC/1.5\r\nContent-length: -1\r\n\r\n",
        b"CHECK SPAMC/1.5\r\nContent-length: 999999999999\r\n\r\n",
        request("PROCESS")[:-5],
        request("PROCESS", zlib.compress(SPAM)[:-5], "Compress: zlib\r\n"),
        request("PROCESS", zlib.compress(bytes(270_000_000), 1), "Compress: zlib\r\n"),
        request("TELL", headers="Set: local\r\n"),
    ):
        assert re.fullmatch(rb"SPAMD/1.0 (65|76) [^\n]*\r\n", ask(data))


def test_silent_clients_hold_up_no_other(serve):
    serve("--jobs", "1")
    with ExitStack() as stack:
        for _ in range(450):
            stack.enter_context(connect()).sendall(b"CHECK SPAMC/1.5\r\n")
        assert b"Spam: True" in ask(request())


def test_many_clients_at_once_lose_no_update(serve):
    serve()
    requests = [tell(about("ham", 100 + n)) if n % 10 == 0 else request() for n in range(200)]
    with ThreadPoolExecutor(50) as pool:
        replies = [*pool.map(ask, requests)]
    assert all((b"Spam: True" if n % 10 else b"DidSet") in r for n, r in enumerate(replies))
    assert classes() == {"ham": 50, "spam": 30}


def test_sigterm_finishes_a_request_and_removes_the_socket(serve, home):
    server, client, data = serve(), connect(), request("PROCESS")
    assert (home / "s.sock").stat().st_mode & 0o777 == 0o600
    client.sendall(data[:50])
    server.terminate()
    time.sleep(0.3)
    assert finish(client, data[50:]).endswith(SPAM)
    assert server.wait(30) == 0 and not (home / "s.sock").exists()


def test_only_a_stale_socket_is_cleared(serve, home):
    with socket.socket(socket.AF_UNIX) as stale:
        stale.bind("s.sock")
    serve()
    assert "already listens" in failure("serve", "--socket", "s.sock")
    assert "no socket" in failure("serve", "--socket", write(home / "file", "keep"))


def test_each_user_has_a_model_inside_the_folder(serve, home):
    (home / "users").mkdir()
    run("train", "--ham", "-", "--model", "users/eve.joblib", stdin=HAM)
    run("train", "--ham", "-", "--model", "outside.joblib", stdin=HAM)
    serve("--models", "users")
    assert spamc("-y", "-u", "eve") == b"SPAMNB_UNSURE"
    for user in ("bob", "../outside", str(home / "outside")):
        assert spamc("-y", "-u", user) == b"SPAMNB_SPAM"
    for user in ("../outside", "..", "a/b", "a\0", ""):
        assert b"EX_NOUSER" in ask(tell(SPAM, user))


def test_a_users_model_holds_only_their_mail_and_gains_from_the_sites(serve, home, model):
    (home / "users").mkdir()
    serve("--models", "users", "--jobs", "1")
    site, news = model.read_bytes(), about("work", 0).replace(b"ann@", b"stranger@")
    assert b"DidSet" in ask(tell(HAM, "bob@example.org"))
    assert model.read_bytes() == site
    assert output("dump", "--model", "users/bob@example.org.joblib").count("casino") == 0
    assert (home / "users/bob@example.org.joblib").stat().st_size < len(site) / 3
    assert spamc("-y", "-u", "bob@example.org") == b"SPAMNB_SPAM"

    assert spamc("-y", "-u", "bob@example.org", stdin=news) != b"SPAMNB_SPAM"
    run("train", "--spam", make_corpus(home / "more", topics=["work"]) / "work")
    assert spamc("-y", "-u", "bob@example.org", stdin=news) == b"SPAMNB_SPAM"


def test_a_tell_counts_at_once_and_for_that_user_alone(serve, home):
    def score(user):
        from_stranger = about("work", 0).replace(b"ann@", b"eve@")
        return float(spamc("-R", "-u", user, stdin=from_stranger).partition(b"/")[0])

    (home / "users").mkdir()
    serve("--models", "users", "--jobs", "1")
    scores = [score("ann")]
    for number in (1, 2, 3):
        spamc("-L", "spam", "-u", "ann", stdin=about("work", number))
        scores.append(score("ann"))
    assert scores == sorted(set(scores))
    assert (score("Ann+lists"), score("bob")) == (scores[-1], scores[0])


def test_a_users_model_of_format_1_keeps_working(serve, home):
    write(home / "users/ann.joblib", (ROOT / "tests/formats/1.joblib").read_bytes())
    serve("--models", "users")
    own = run("filter", "--spamassassin-headers", "--model", "users/ann.joblib", stdin=SPAM)
    assert spamc("-u", "ann") == own.stdout != spamc("-u", "bob")
    assert b"DidSet" in ask(tell(about("ham", 2000)))
    assert classes("--model", "users/ann.joblib") == {"ham": 5, "spam": 2}


def test_a_tell_that_waits_for_a_lock_holds_up_only_its_own_model(serve, home):
    (home / "users").mkdir()
    serve("--models", "users", "--jobs", "1")
    waiting = [connect() for _ in range(10)]
    with open("users/ann.joblib.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for number, client in enumerate(waiting):
            client.sendall(tell(about("ham", 100 + number)))
        assert b"Spam: True" in ask(request(headers="User: ann\r\n"))
        assert b"DidSet" in ask(tell(HAM, "bob"))
    assert all(b"DidSet" in finish(client, b"") for client in waiting)


@pytest.mark.parametrize(("most_open", "files_that_fit", "kept"), [(3, 100, 3), (16, 2.5, 2)])
def test_only_the_last_used_models_stay_open(
    monkeypatch, home, model, most_open, files_that_fit, kept
):
    monkeypatch.setattr(service, "MOST_OPEN", most_open)
    monkeypatch.setattr(service, "MOST_OPEN_BYTES", files_that_fit * model.stat().st_size)
    served, opened = service.Models(str(model), "users", Options()), {}
    for user in "abacadae":
        if user not in opened:
            write(home / f"users/{user}.joblib", model.read_bytes())
        opened[user] = weakref.ref(served.classifier_for(user))
    gc.collect()
    assert {user for user in opened if opened[user]()} == set("ead"[:kept])


def test_a_mail_past_the_size_limit_is_judged_and_comes_back_whole(serve):
    serve()
    raw = SPAM + b"casino jackpot bonus\n" * 5_000_000
    answer = spamc("-s", "268435456", stdin=raw)
    assert answer.startswith(b"X-Spamnb: spam;") and answer.endswith(raw)
