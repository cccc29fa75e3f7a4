"""What the text and the page both show of a decision: a headline, a table and its legend."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from spamnb.bayes.counts import HAM, SPAM, UNSURE, WORD
from spamnb.bayes.decision import Decision, Sides
from spamnb.features.fields import FIELDS, HIDDEN
from spamnb.report.cells import number, percent, table
from spamnb.scoring import vote
from spamnb.scoring.signs import SENDER

_MOST_CLASSES = 5
_MOST_CLASSES_IN_DETAIL = 3
_LOOKS_CERTAIN = 0.999
_FORMULAS = f"""\
s spam and g good mails held a term. S and G are their sums over its field.
  T = min(S, G)    q = (s/S) / (s/S + g/G)    t = s (T/S)^2 + g (T/G)^2
  a = {vote.SMOOTHING} + {vote.LEAST_SHARE:.6f} t    L = ln((a + t q) / (a + t (1 - q)))
  D = {vote.DAMPING:g} + the sum of sqrt|L| over the field's terms + N * new terms
  weight = scale * W * L * sqrt|L| / D"""
_OWN_LOG_ODDS = (
    "L is its own log-likelihood ratio for spam. It weighs less than that, since a mail's terms "
    "are not independent. For plain naive Bayes, use --scoring textbook."
)
_HIDING = f"""
For the hidden field, with n spam and m good mails learned:
  L = max(0, ln((S/n + {vote.HIDING_SPAM}) / (G/m + {vote.HIDING_GOOD})))
  weight = scale * W * L"""


class Line(NamedTuple):
    name: str
    log_likelihood: dict[str, float]
    note: str = ""
    mails: dict[str, int] | None = None
    present: bool | None = None
    """Whether the mail holds this word or term. None for a line that sums several."""
    log_odds: float | None = None


class Column(NamedTuple):
    prefix: str
    label: str
    """The class that the column is about, if it is about one."""
    cells: list[str]


class Table(NamedTuple):
    """From the prior to the score. Each column has a cell for each line."""

    lines: list[Line]
    columns: list[Column]
    legend: str


def summary(decision: Decision) -> tuple[str, str]:
    """The label's line, and the cause of the verdict if it has one."""
    label, probability = decision.label, decision.probabilities[decision.label]
    because = f", because {decision.reason}" if decision.reason else ""
    if decision.verdict == label:
        return f"{label} ({percent(probability)} likely)", because
    but = "the filter is unsure" if decision.verdict == UNSURE else "the sender decides"
    if probability < _LOOKS_CERTAIN:
        return f"{label} is the best guess ({percent(probability)}), but {but}", because
    # Such a figure would seem to contradict the verdict, so it comes after the cause.
    return f"{label} is the best guess, but {but}", f"{because} ({label}: {percent(probability)})"


def table_of(decision: Decision, top: int | None) -> Table:
    """With `top`, that many words and the other reasons. With None, every term."""
    is_textbook = decision.scoring == "textbook"
    prior = "(prior)" if is_textbook else "(prior, before reading it)"
    lines = [
        Line(prior, decision.by_class(decision.prior)),
        *_lines(decision, top),
        Line("(score)" if is_textbook else "(total)", decision.scores),
    ]
    return (_textbook_table if is_textbook else _weighted_table)(decision, lines, top is None)


def first_heading(decision: Decision, top: int | None) -> str:
    if top is None:
        return "term"
    return "word" if decision.scoring == "textbook" else "word or pair"


def workings_text(decision: Decision) -> str:
    """What a reader needs to redo a weighted score. Empty for any other."""
    fields = decision.evidence.workings()
    if not fields:
        return ""
    rows = [["field", "W", "S", "G", "N", "new", "D"]]
    for field, (weight, spam, good, divisor, _, new_terms) in fields.items():
        figures = spam, good, FIELDS[field].new_term_weight, new_terms
        rows.append([field, f"{weight:g}", *map(str, figures), f"{divisor:.4f}"])
    formulas = _FORMULAS + (_HIDING if HIDDEN in fields else "")
    if any(terms.field == SENDER for terms in decision.evidence.present_terms()):
        formulas += "\nThe sender's terms have built-in weights: see the manual's page on scoring."
    return "\n".join([*table(rows), "", formulas, f"The scale is {decision.evidence.scale:.4f}."])


def heaviest(weights: list[float]) -> float:
    """What a full bar or the strongest tint stands for."""
    return max((abs(weight) for weight in weights if math.isfinite(weight)), default=0.0) or 1.0


def _lines(decision: Decision, top: int | None) -> Iterator[Line]:
    if top is not None:
        for kind, name, values, mails, note, _, log_odds in decision.reasons(top):
            if kind == "other":
                yield Line(f"({name})", values, note)
            else:
                yield Line(name, values, note, mails, True, log_odds)
        return
    written = {row.stem: row.name for row in decision.reasons(None) if row.stem != row.name}
    workings = decision.evidence.workings()
    for field, term, present, values, mails in decision.explain(None).contributions:
        name, note = (term, written.get(term, "")) if field == WORD else (f"{field}: {term}", "")
        log_odds = workings[field].log_odds[term] if field in workings else None
        yield Line(name, values, note, mails, present, log_odds)


def _weighted_table(decision: Decision, lines: list[Line], all_terms: bool) -> Table:
    questions, groups = decision.sides, _count_groups(decision)
    columns = [Column("for ", sides.plus, _weights(lines, sides)) for sides in questions]
    if len(columns) == 1:
        columns = [Column("weight", "", columns[0].cells)]
    legend = [_direction(decision), _total_needed(decision)]
    with_shares = len(groups) <= 2 and not all_terms
    if counts := _count_columns(decision, lines, groups, with_shares):
        learned = [f"{name}: {_mails_in(decision.learned, g)}" for name, g in groups.items()]
        legend.append(
            f"The counts say how many of the mails learned ({', '.join(learned)}) held the term."
        )
    if any(line.log_odds is not None for line in lines):
        form = "{:+.4f}" if all_terms else "{:+.1f}"
        cells = ["" if line.log_odds is None else form.format(line.log_odds) for line in lines]
        counts.append(Column("L", "", cells))
        legend.append(_OWN_LOG_ODDS)
    return Table(lines, columns + counts, " ".join(filter(None, legend)))


def _textbook_table(decision: Decision, lines: list[Line], all_terms: bool) -> Table:
    classes, sides = sorted(decision.ranking[:_MOST_CLASSES]), decision.sides[0]
    columns = [Column("", c, [number(line.log_likelihood[c]) for line in lines]) for c in classes]
    columns.append(Column("weight", "", _weights(lines, sides)))
    legend = f"textbook scoring: log-likelihoods; weight = {sides.plus} - {sides.minus}"
    if len(classes) <= _MOST_CLASSES_IN_DETAIL:
        if all_terms:
            columns += _classroom_columns(lines, classes)
            legend += "; P:y = P(x|y)"
        elif counts := _count_columns(decision, lines, {name: [name] for name in classes}):
            columns += counts
            legend += "\nin y: how many mails of class y held the word"
    shares = ", ".join(f"P({name})={decision.probabilities[name]:.4f}" for name in classes)
    return Table(lines, columns, f"{shares}\n{legend}")


def _weights(lines: list[Line], sides: Sides) -> list[str]:
    return [number(sides.weight(line.log_likelihood), "+") for line in lines]


def _classroom_columns(lines: list[Line], classes: list[str]) -> Iterator[Column]:
    """x and P(x|y), as an exercise lists them."""
    yield Column("x", "", ["" if line.present is None else f"{line.present:d}" for line in lines])
    for name in classes:
        cells = [
            "" if line.present is None else f"{math.exp(line.log_likelihood[name]):.4f}"[:7]
            for line in lines
        ]
        yield Column("P:", name, cells)


def _count_groups(decision: Decision) -> dict[str, list[str]]:
    """The classes whose counts stand together in a column, by that column's name."""
    if len(decision.scores) <= _MOST_CLASSES_IN_DETAIL:
        return {name: [name] for name in sorted(decision.scores, key=lambda name: name != SPAM)}
    named = [SPAM] if decision.label == SPAM else [name for s in decision.sides for name in s]
    others = [name for name in decision.scores if name not in named]
    return {name: [name] for name in named} | {"all others": others}


def _count_columns(
    decision: Decision, lines: list[Line], groups: dict[str, list[str]], with_shares: bool = False
) -> list[Column]:
    def count(line: Line, group: list[str]) -> str:
        if not line.mails:
            return ""
        mails = _mails_in(line.mails, group)
        share = mails / _mails_in(decision.learned, group)
        in_percent = "(<1%)" if 0 < share < 0.01 else f"({share:.0%})"
        return f"{mails} {in_percent:>5}" if with_shares else str(mails)

    columns = [
        Column("in ", name, [count(x, group) for x in lines]) for name, group in groups.items()
    ]
    return [column for column in columns if any(column.cells)]


def _mails_in(mails: Mapping[str, int], classes: list[str]) -> int:
    return sum([mails[name] for name in classes])


def _direction(decision: Decision) -> str:
    (plus, minus), *folders = decision.sides
    if plus == minus:
        return ""
    if plus == SPAM and len(decision.scores) > 2:
        minus = "good mail"
    elif minus == HAM:
        minus = "ham (good mail)"
    sentence = f"A weight above 0 speaks for {plus}, and one below 0 for {minus}."
    for folder, runner_up in folders:
        sentence += f" The second weight sets {folder} against {runner_up}, the next likeliest."
    return sentence


def _total_needed(decision: Decision) -> str:
    sides = decision.sides[0]
    if sides.plus != SPAM or sides.minus == SPAM or decision.threshold == 1:
        return ""
    # The total is against one good class, and the probability against all of them.
    needed = decision.threshold_log_odds + sides.weight(decision.scores) - decision.spam_log_odds
    return f"The verdict spam needs a total of {number(needed, '+')}."
