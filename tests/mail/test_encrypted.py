"""Mail that only Dovecot can read."""

import pytest
from helpers import ROOT, run, unstamped

from spamnb.mail.canonical import canonical
from spamnb.mail.compression import EncryptedStore

SEALED = {
    "LZ4": (ROOT / "tests/mails/dovecot-lz4.eml").read_bytes(),
    "encrypted": b"CRYPTED\x03\x07\x02" + bytes(range(256)),
}


@pytest.mark.parametrize("cause", SEALED)
def test_the_cause_and_the_cure_are_named(cause):
    with pytest.raises(EncryptedStore, match=f"{cause}.*IMAP"):
        canonical(SEALED[cause])


@pytest.mark.parametrize("cause", SEALED)
def test_a_delivery_passes_it_on(model, cause):
    passed = run("filter", stdin=SEALED[cause]).stdout
    assert passed.startswith(b"X-Spamnb: unsure")
    assert unstamped(passed) == SEALED[cause]
