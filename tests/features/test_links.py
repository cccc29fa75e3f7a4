"""A link counts by its host and its real words."""

import pytest
from helpers import mail

from spamnb.features.extract import Extractor
from spamnb.mail.canonical import canonical
from spamnb.mail.mime import Mail


def words(raw):
    return set(Extractor().features(Mail(canonical(raw))).terms["word"])


@pytest.mark.parametrize(
    ("link", "expected"),
    [
        ("https://u001.shop.example/ls/click?upn=2BF5MGadQYgYpgr", "shop exampl click"),
        ("https://shop.example/garden/tools-2BF5MGad/logo.png", "shop exampl garden tool logo"),
        ("https://bank.example@evil.example/#secret", "evil exampl"),
        (
            "https://gate.example/?url=https%3A%2F%2Fshop.example%2Fseeds&data=05x7C",
            "gate shop exampl seed",
        ),
    ],
)
@pytest.mark.parametrize("is_written_out", [False, True])
def test_tracking_codes_are_no_words(link, expected, is_written_out):
    body = link if is_written_out else f'<a href="{link}"></a>'
    raw = mail(body, "", "" if is_written_out else "Content-Type: text/html\n")
    assert words(raw) - {"https"} == set(expected.split())
