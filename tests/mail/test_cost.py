"""The work of reading a mail grows no faster than the mail. It is counted in lines that run."""

import random
import string
import sys

import pytest

from spamnb.mail.canonical import canonical
from spamnb.mail.mime import Mail

MOST_LINES_PER_BYTE = 60
PAGE = "Content-Type: text/html; charset=utf-8\n\n"
MULTIPART = "Content-Type: multipart/mixed; boundary=b\n\n"
# Each "~" becomes a number of its own, so that nothing is remembered.
MARKUP = (
    "<b> </b> <i> </u> <p> </p> <a> <td> </td> <tr> <table> </table> <li> <div> </div> <span> "
    "</span> <x~> </h2> <!-- --> &a~; x \u202e \u202c \u2067 א"
).split()
MARKUP += ["<p class=a id=~>", "<b style=opacity:.9~>", "<bdo dir=rtl>", "<a href=~>"]
RULES = [".a{top:~}", ".a p{color:#~}", "*{font:~px a}", ".a~,", "@media a{", "b{opacity:.9}", "}"]
MIME = [
    *("--b\n", "--b--\n", "--~\n", "\n", "X-~: a\n", "From a\n", "=?a?q?~?=", "QQ==\n", "\u202e"),
    "Content-Type: multipart/alternative; boundary=~\n\n--~\n",
    "Content-Type: message/rfc822\n\n",
    "Content-Type: text/calendar\n\nSUMMARY:~\n",
    "Content-Transfer-Encoding: base64\n\n",
    f"--b\n{PAGE}<p hidden>~\n",
]


def read_within_its_work(entity):
    raw = f"From: ann@example.com\n{entity}".encode()
    lines_left = MOST_LINES_PER_BYTE * len(raw)

    def count(frame, event, argument):
        nonlocal lines_left
        lines_left -= 1
        assert lines_left > 0
        return count

    Mail(canonical(f"From: a\n{PAGE}<p>é&shy;".encode()))  # imports are no work of the mail's
    before = sys.gettrace()
    sys.settrace(count)
    try:
        return Mail(canonical(raw))
    finally:
        sys.settrace(before)


def flood(chance, fragments, size=6000):
    unit = "".join(chance.choices(fragments, k=chance.choice([1, 1, 2, 4])))
    first = chance.randrange(10_000)
    return "".join(unit.replace("~", f"{first + n:x}") for n in range(size // len(unit)))


@pytest.mark.parametrize("seed", range(30))
def test_floods_of_markup(seed):
    chance = random.Random(seed)
    sheet = f"<style>{flood(chance, RULES)}</style>" if seed % 2 else "<p hidden>turnips</p>"
    page = f"marigolds<br>{sheet}{flood(chance, MARKUP)}{flood(chance, MARKUP)}"
    found = read_within_its_work(PAGE + page)
    assert "marigolds" in found.text + found.hidden_text


@pytest.mark.parametrize("seed", range(30))
def test_floods_of_parts(seed):
    chance = random.Random(seed)
    parts = f"--b\n\nmarigolds\n--b\n{flood(chance, MIME)}{flood(chance, MIME)}"
    assert "marigolds" in read_within_its_work(MULTIPART + parts).text


def test_ends_of_elements_that_are_not_open_behind_many_that_are():
    page = "<p hidden>turnips</p>" + "<i>" * 2000 + "</u>" * 2000 + "marigolds"
    found = read_within_its_work(PAGE + page)
    assert (found.text, found.hidden_text) == ("marigolds", "turnips")


def test_a_long_style_within_many_ancestors_that_rules_name():
    sheet = "".join(f".a{n} .q{n}{{color:red}}" for n in range(190))
    ancestors = "".join(f"<div class=a{n}>" for n in range(190))
    long_style = f'<b style="{"font:1px a;" * 18_000}">'
    page = f"<style>{sheet}b{{color:red}}</style>marigolds{ancestors}{long_style}{'</div>' * 190}"
    assert read_within_its_work(PAGE + page).text == "marigolds"


def test_many_tags_that_each_meet_many_rules():
    classes = string.ascii_lowercase
    sheet = "".join(f"{f'.{name}' * n}{{color:red}}" for name in classes for n in range(1, 31))
    tags = "".join(f'<p class="{" ".join(classes)}" id={n}>' for n in range(2000))
    assert read_within_its_work(f"{PAGE}<style>{sheet}</style>{tags}marigolds").text == "marigolds"
