"""`spamnb inspect`."""

import json

from helpers import HAM, SPAM, mail, output, run, write

import spamnb


def facts(*words):
    return json.loads(run("inspect", "--format", "json", *words).stdout)


def sentence():
    return " ".join(output("inspect").split("\n\n")[1].split())


def test_the_cut_comes_with_its_loss_and_catch(model, home):
    found = facts()
    assert found["ham_lost"] < 0.1 < found["spam_caught"]
    assert f"{found['threshold']:.2%}" in sentence()
    assert f"catches about {found['spam_caught']:.0%} of your spam." in sentence()
    write(home / ".config/spamnb/config.toml", "threshold = 0.75\n")
    assert sentence().endswith("Your config file sets 75.00% in its place.")


def test_it_says_when_the_config_file_chooses_textbook_scoring(model, home):
    assert facts()["scoring"] == "weighted" and "textbook" not in sentence()
    write(home / ".config/spamnb/config.toml", 'scoring = "textbook"\n')
    assert facts()["scoring"] == "textbook" and "chooses textbook scoring" in sentence()


def test_a_few_mails_promise_nothing():
    spamnb.train(sources=[("ham", HAM), ("spam", SPAM)])
    assert facts()["ham_lost"] is None and "not measured yet" in sentence()


def test_a_word_in_another_encoding_is_no_bug(model):
    assert facts("caf\udce9")["words"][0]["classes"]["ham"]["n_my"] == 0


def test_an_address_is_shown_as_all_its_words():
    spamnb.train(sources=[("ham", mail("someone wrote")), ("spam", mail("example.com"))])
    done = run("inspect", "someone@example.com")
    assert b"someone@example.com is not one word" in done.stderr
    stems = [line.split()[0] for line in done.stdout.decode().splitlines()[1::2]]
    assert stems == ["someon", "exampl", "com"]
    words = facts("someone@example.com", "Examples", "the")["words"]
    assert [(w["word"], w["stem"], w["classes"]["spam"]["n_my"]) for w in words] == [
        ("someone", "someon", 0),
        ("example", "exampl", 1),
        ("com", "com", 1),
        ("Examples", "exampl", 1),
        ("the", None, 0),
    ]
