"""`spamnb allow` and `spamnb block`."""

import pytest
from helpers import HAM, SPAM, classified, failure, output, run, write

SETTINGS = """\
# My settings
threshold = 0.95  # tried 0.9 too
block = [
    "@loud.example",  # since May
    "Eve@Example.com",
]

# At home
[accounts.home]
path = '~/Maildir'
"""


@pytest.fixture
def config(home):
    return home / ".config/spamnb/config.toml"


def test_an_entry_counts_at_once_and_leaves_the_other_list(model):
    run("block", "ann@example.com")
    run("allow", "x1000@example.com", "x1000@EXAMPLE.com")
    assert [classified(raw)["verdict"] for raw in (HAM, SPAM)] == ["spam", "ham"]
    run("allow", "Ann@example.com")
    assert (output("allow"), output("block")) == ("x1000@example.com\nann@example.com\n", "")
    run("allow", "--remove", "x1000@example.com")
    assert classified(SPAM)["verdict"] == "spam"


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_the_rest_of_the_file_stays_as_it_is(config, start, newline):
    write(config, start + SETTINGS.replace("\n", newline))
    run("allow", "eve@example.com")
    rest = SETTINGS.replace('    "Eve@Example.com",\n', "")
    expected = f'{start}allow = ["eve@example.com"]\n{rest}'.replace("\n", newline)
    assert config.read_bytes().decode() == expected
    assert output("allow") == "eve@example.com\n"


def test_a_linked_file_keeps_its_link_and_mode_and_a_lone_entry_becomes_a_list(config, home):
    real = write(home / "dotfiles/spamnb.toml", 'allow = "a@b.example"  # first\n')
    real.chmod(0o640)
    config.parent.mkdir(parents=True)
    config.symlink_to(real)
    run("allow", "@c.example")
    assert real.read_text() == 'allow = ["a@b.example", "@c.example"]  # first\n'
    assert config.is_symlink() and real.stat().st_mode & 0o777 == 0o640


def test_a_slip_is_named_and_can_be_removed(config):
    assert "@example.com" in failure("block", "a@b.example", "loud.example", status=2)
    assert not config.exists()
    write(config, 'block = ["loud.example"]')
    assert b"was not on" in run("block", "--remove", "loud.example", "a@b.example").stderr
    assert output("block") == ""
    write(config, "block = [")
    assert "cannot read" in failure("block", "a@b.example") and config.read_text() == "block = ["
