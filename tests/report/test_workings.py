"""The default score, redone from what `--all` prints and nothing else."""

import json
import re
import shutil
from collections import defaultdict
from math import exp, log, sqrt

import pytest
from helpers import ROOT, SPAM, code_blocks, mail, output, run


def log_odds(s, g, spam_total, good_total):
    """As the output and docs/explanations.md give it."""
    least = min(spam_total, good_total)
    q = (s / spam_total) / (s / spam_total + g / good_total)
    t = s * (least / spam_total) ** 2 + g * (least / good_total) ** 2
    a = 0.015 + 0.002479 * t
    return log((a + t * q) / (a + t * (1 - q)))


@pytest.fixture
def link(home):
    shutil.copytree(ROOT / "docs/tutorial", home, dirs_exist_ok=True)
    run("train", "mail")
    return "link.eml"


def test_the_text_holds_all_that_a_calculator_needs(link):
    head, table, _, field_table, formulas = output("classify", "--all", link).split("\n\n")
    assert "a = 0.015 + 0.002479 t" in formulas and "D = 7 + " in formulas
    scale = float(re.search(r"scale is (\d+\.\d+)", formulas)[1])
    _, prior, *rows, total = table.split("\n")
    terms = defaultdict(list)
    for row in rows:
        found = re.match(r"(?:(\w+): )?.* ([+-]\d\.\d{3}) +(\d+) +(\d+) +(\S+)", row)
        terms[found[1] or "word"].append([*map(float, found.groups()[1:])])

    score = float(prior.split()[-1])
    for field, *figures in map(str.split, field_table.split("\n")[1:]):
        field_weight, spam_total, good_total, each, new, printed_divisor = map(float, figures)
        held = terms.pop(field, [])
        odds = [log_odds(s, g, spam_total, good_total) for _, s, g, _ in held]
        divisor = 7 + sum(sqrt(abs(x)) for x in odds) + each * new
        weights = [scale * field_weight * x * sqrt(abs(x)) / divisor for x in odds]
        assert odds == pytest.approx([term[3] for term in held], abs=1e-3)
        assert divisor == pytest.approx(printed_divisor, abs=1e-2)
        assert weights == pytest.approx([term[0] for term in held], abs=1e-3)
        score += sum(weights)
    assert len(rows) > 20 and not terms
    assert score == pytest.approx(float(total.split()[-1]), abs=2e-3)
    assert float(re.search(r"ham .*\((\d+\.\d+)%", head)[1]) == pytest.approx(
        100 / (1 + exp(score)), abs=0.1
    )


@pytest.mark.parametrize("third_class", [False, True])
def test_the_json_holds_it_too(link, third_class):
    if third_class:
        run("train", "--class", "work=work")
    found = json.loads(output("classify", "--all", "--format", "json", link))
    score = found["prior"]["spam"] - found["prior"]["ham"]
    for name, field in found["fields"].items():
        assert list(field["log_odds"]) == sorted(field["log_odds"])  # and not by the hash seed
        counts = [term["mails"] for term in found["contributions"] if term["field"] == name]
        totals = field["spam_total"], field["good_total"]
        odds = [log_odds(n["spam"], sum(n.values()) - n["spam"], *totals) for n in counts]
        votes = sum(x * sqrt(abs(x)) for x in odds)
        score += found["scale"] * field["field_weight"] * votes / field["divisor"]
    assert 1 / (1 + exp(-score)) == pytest.approx(found["probabilities"]["spam"], rel=1e-3)


def test_hidden_text_has_a_formula_of_its_own(model):
    body = f'{SPAM.decode()}<p style="display:none">{"garden compost " * 100}</p>'
    text = output("classify", "--all", stdin=mail(body, headers="Content-Type: text/html\n"))
    weight, odds = re.search(r"^hidden: .* (\S+) +0 +0 +(\S+)", text, re.M).groups()
    field_weight = re.search(r"^hidden +(\S+) +0 +0 ", text, re.M)[1]
    scale = re.search(r"scale is (\d+\.\d+)", text)[1]
    assert "ln((S/n + 0.05) / (G/m + 0.0025))" in text
    assert float(odds) == pytest.approx(log(0.05 / 0.0025), abs=1e-4)
    assert float(weight) == pytest.approx(
        float(scale) * float(field_weight) * float(odds), abs=1e-3
    )


def test_the_worked_example_in_the_docs(link):
    (session,) = code_blocks("docs/explanations.md", "console")
    shown = session.splitlines()[2:]
    assert len(shown) == 5 and {*shown} <= {*output("classify", "--all", stdin=b"BUY").splitlines()}
    s, g = map(int, re.search(r"^buy \(BUY\) +\S+ +(\d+) +(\d+)", session, re.M).groups())
    totals = map(int, re.search(r"^word +2.2 +(\d+) +(\d+)", session, re.M).groups())
    assert f"L = {log_odds(s, g, *totals):.3f}." in (ROOT / "docs/explanations.md").read_text()
