import helpers
import pytest


@pytest.fixture(autouse=True)
def mail_as_the_stored_models_saw_it(monkeypatch):
    monkeypatch.setattr(helpers, "sender_of", lambda *_: b"ann@")
