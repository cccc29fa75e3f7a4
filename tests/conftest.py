import shutil
import subprocess
import time
from contextlib import suppress

import pytest
from helpers import SPAMNB, connect, make_corpus
from hypothesis import HealthCheck, settings

import spamnb

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has a home of its own, so none can touch the user's model."""
    for name in ("SPAMNB_MODEL", "SPAMNB_SOURCE", "XDG_DATA_HOME", "NO_COLOR", "PYTHONUNBUFFERED"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def model_path(home):
    return home / ".local/share/spamnb/model.joblib"


@pytest.fixture(scope="session")
def trained_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    spamnb.train(make_corpus(folder / "corpus"), model=folder / "model.joblib")
    return folder / "model.joblib"


@pytest.fixture
def model(trained_once, model_path):
    """The default model, trained on 30 ham and 30 spam."""
    model_path.parent.mkdir(parents=True)
    return model_path.parent / shutil.copy(trained_once, model_path)


@pytest.fixture
def serve():
    """Starts `spamnb serve`, and stops it after the test."""
    started = []

    def start(*options, socket="s.sock", by_default=False):
        where = [] if by_default or "--listen" in options else ["--socket", socket]
        server = subprocess.Popen([SPAMNB, "serve", *where, *options], stderr=subprocess.DEVNULL)
        started.append(server)
        while server.poll() is None:
            with suppress(OSError):
                connect(socket).close()
                return server
            time.sleep(0.05)
        pytest.fail("the server did not start")

    yield start
    for server in started:
        server.terminate()
        server.wait(60)
