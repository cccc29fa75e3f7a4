"""Text is read in the order in which it is shown."""

import base64

import pytest
from helpers import mail

from spamnb.mail.canonical import canonical
from spamnb.mail.invisible import collapsed
from spamnb.mail.mime import Mail

LRE, RLE, PDF, LRO, RLO = "\u202a\u202b\u202c\u202d\u202e"
RLI, FSI, PDI = "\u2067\u2068\u2069"
OVERRIDE = "unicode-bidi:bidi-override"
TEXTS = [
    f"buy {RLO}sdlogiram{PDF} now",
    f"{RLO}won sdlogiram yub",
    f"{RLO}yub\nmarigolds now",
    f"buy mari{RLO}log{PDF}ds now",
    f"buy {RLO}sdlog{PDF}{RLO}iram{PDF} now",
    f"buy {FSI}{RLO}iram{PDI}{FSI}{RLO}sdlog{PDI} now",
    f"{RLO}won {LRO}marigolds{PDF} yub",
    f"{RLO}won {LRE}mari{RLO}sdlog{PDF}{PDF} yub",
    f"{PDF}{PDI}{LRO}buy {RLE}marigolds{PDF} now",
    f"buy {RLO * 200}sdlogiram\nnow",
]
PAGES = [
    "buy <bdo dir=rtl>sdlogiram</bdo> now",
    "buy <BDO DIR='RTL'>sdlog<b>ira</b><i hidden>x</i>&#109;</BDO> now",
    "buy <bdo dir=rtl>iram</bdo><bdo dir=rtl>sdlog</bdo> now",
    "<bdo dir=rtl>won <bdo dir=ltr>marigolds</bdo> yub",
    "<bdo dir=rtl>yub<br>sdlogiram</bdo> now",
    f"<p style='direction:rtl;{OVERRIDE}'>sdlogiram yub<p>now",
    f"<div dir=rtl style='{OVERRIDE}'>yub<p>marigolds</p>won</div>",
    f"<style>.a{{direction:rtl;{OVERRIDE}}}</style>buy <span class=a>sdlogiram</span> now",
    f"<p dir=rtl><span style='{OVERRIDE}'>won sdlogiram yub",
    "<table><td>&#8238;yub<td>marigolds now",
    "<p dir=rtl>buy marigolds now",
    f"<p style='{OVERRIDE}'>buy marigolds now",
    "<span hidden>&#x202e;</span>buy marigolds now",
]


def read(body="", subject="", subtype="plain"):
    encoded = f"=?utf-8?b?{base64.b64encode(subject.encode()).decode()}?="
    return Mail(canonical(mail(body, encoded, f"Content-Type: text/{subtype}; charset=utf-8\n")))


@pytest.mark.parametrize("text", TEXTS)
def test_overrides_in_plain_text(text):
    assert collapsed(read(text).text) == "buy marigolds now"


@pytest.mark.parametrize("page", PAGES)
def test_overrides_in_a_page(page):
    assert collapsed(read(page, subtype="html").text) == "buy marigolds now"


def test_an_override_in_a_subject_ends_with_it():
    found = read("now", subject=f"{RLO}sdlogiram yub")
    assert (found.subject, found.text) == ("buy marigolds", "now")


def test_an_accent_stays_on_its_letter():
    assert read(f"{RLO}e\u0301fac").text == "cafe\u0301"


@pytest.mark.parametrize("text", ["שלום, עולם 2027!", "مرحبا بالعالم، ١٢٣"])
@pytest.mark.parametrize(
    "form",
    [
        "{}",
        RLE + "{}" + PDF,
        RLI + "{}" + PDI,
        RLO + "{}" + PDF,
        RLE + "{} " + LRO + "+1 555" + PDF + " {}",
        "<p dir=rtl>{}",
        "<bdo dir=rtl>{} <b>{}</b></bdo>",
    ],
)
def test_hebrew_and_arabic_stay_as_they_are(text, form):
    expected = collapsed(form.format(text, text)).replace("<b>", "").removesuffix("</b></bdo>")
    shown = read(form.format(text, text), subtype="html").text
    assert collapsed(shown) == expected.rpartition(">")[2]


def test_a_hebrew_letter_does_not_keep_other_words_backwards():
    assert read(f"{RLO}א sdlogiram yub").text == "א buy marigolds"


def test_hebrew_that_is_stored_backwards_is_turned_round():
    assert read(f"{LRO}םלוע םולש").text == "שלום עולם"
