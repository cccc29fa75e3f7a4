"""One worker of the server, in this process, where its limits can be made small."""

import asyncio
import os
import signal
import socket
import time
from contextlib import asynccontextmanager

import pytest

from spamnb.spamd import worker
from spamnb.spamd.server import unix_listener

GZIP = b"\x1f\x8b"
HEAD = b"PROCESS SPAMC/1.5\r\nContent-length: %d\r\n\r\n"


class Echo:
    """Stands in for the service, which these tests are not about."""

    def answer(self, request):
        if request.body.startswith(b"die"):
            os.kill(os.getpid(), signal.SIGKILL)
        while request.body.removeprefix(GZIP).startswith(b"wait") and not os.path.exists("go on"):
            time.sleep(0.02)
        return request.body


@asynccontextmanager
async def running():
    stop_reader, stop_writer = os.pipe()
    with unix_listener("s.sock", 0o600) as listener:
        listener.setblocking(False)
        task = asyncio.create_task(worker.Worker(listener, Echo()).run(stop_reader))
        async with asyncio.timeout(60):
            try:
                yield
            finally:
                os.close(stop_writer)
            await task
    os.close(stop_reader)


async def sent(body, length=None):
    client = socket.socket(socket.AF_UNIX)
    client.connect("s.sock")
    client.setblocking(False)
    await asyncio.get_running_loop().sock_sendall(client, HEAD % (length or len(body)) + body)
    await asyncio.sleep(0.05)
    return client


async def reply_to(client):
    reply = b""
    with client:
        while piece := await asyncio.get_running_loop().sock_recv(client, 1 << 20):
            reply += piece
    return reply


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [
        ("SILENT_SECONDS", 0.5, "silent"),
        ("TRANSFER_SECONDS", 0.5, "took over"),
        ("MOST_CLIENTS", 1, "oldest"),
        ("MOST_BYTES", 1100, "largest"),
    ],
)
def test_a_slow_client_is_dropped_and_logged(monkeypatch, capsys, limit, value, cause):
    async def scenario():
        async with running():
            slow = await sent(bytes(1000), length=2000)
            assert await reply_to(await sent(b"quick" * 20)) == b"quick" * 20
            assert await reply_to(slow) == b""

    monkeypatch.setattr(worker, limit, value)
    asyncio.run(scenario())
    (line,) = capsys.readouterr().err.splitlines()
    assert "dropped a mail" in line and cause in line


def test_a_mail_that_is_dropped_at_the_end_is_logged(monkeypatch, capsys):
    async def scenario():
        async with running():
            slow = await sent(b"half", length=8)
        assert await reply_to(slow) == b""

    monkeypatch.setattr(worker, "GRACE_SECONDS", 0.1)
    asyncio.run(scenario())
    assert "dropped a mail" in capsys.readouterr().err


def test_a_child_that_dies_and_a_client_that_leaves_are_logged(capsys):
    async def scenario():
        async with running():
            assert await reply_to(await sent(b"die" * 100_000)) == b""
            (await sent(bytes(5_000_000))).close()

    asyncio.run(scenario())
    assert capsys.readouterr().err.count("dropped a mail") == 2


def test_a_small_mail_that_is_compressed_holds_up_no_other(home):
    async def scenario():
        async with running():
            slow = await sent(GZIP + b"wait")
            assert await reply_to(await sent(b"small")) == b"small"
            (home / "go on").touch()
            assert await reply_to(slow) == GZIP + b"wait"

    asyncio.run(scenario())


def test_neither_a_slow_mail_nor_a_slow_reader_holds_up_another(home):
    large = b"wait" * 1_000_000

    async def scenario():
        async with running():
            not_reading = [await sent(large[1:]) for _ in range(worker.MOST_CHILDREN + 1)]
            slow = await sent(large)
            for body in (b"small", large[2:]):
                assert await reply_to(await sent(body)) == body
            (home / "go on").touch()
            assert await reply_to(slow) == large
            for client in not_reading:
                assert await reply_to(client) == large[1:]

    asyncio.run(scenario())
