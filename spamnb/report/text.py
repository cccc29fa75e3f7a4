"""A decision for the terminal, in 80 columns."""

import textwrap

import click

from spamnb.bayes.decision import Decision
from spamnb.report.cells import WIDTH, cell, printable, table, width
from spamnb.report.view import Line, first_heading, heaviest, summary, table_of, workings_text

_REPORTED_WORDS = 15
_SHORT_NAME = 8
_NARROWEST_NAMES = 20
_LONGEST_BAR, _SHORTEST_BAR = 5, 2


def decision_text(decision: Decision, top: int | None, colour: bool = False) -> str:
    lines, columns, legend = table_of(decision, top)
    # A long word may be cut to make room, but the name of a sum should stay whole.
    longest_sum = max(width(line.name) for line in lines if line.present is None)
    figures = _aligned([[prefix + label, *cells] for prefix, label, cells in columns])
    if max(map(width, figures)) + longest_sum > WIDTH:
        # Headings of two lines, with a letter for each long name of a class.
        labels = [c.label for c in columns if c.label in decision.scores]
        letters = dict(zip(dict.fromkeys(c for c in labels if width(c) > _SHORT_NAME), "ABCDE"))
        figures = _aligned([[a.strip(), letters.get(b, b), *cells] for a, b, cells in columns])
        legend += "".join(f"\n{letter} is {name}" for name, letter in letters.items())

    figures_width = max(map(width, figures))
    room, bars = WIDTH - figures_width, [""] * len(lines)
    bar_length = min(_LONGEST_BAR, (room - max(_NARROWEST_NAMES, longest_sum) - 2) // 2)
    if bar_length >= _SHORTEST_BAR:
        room, bars = room - 2 * bar_length - 2, _bars(decision, lines, bar_length, colour)
    names = [*map(_name, lines)]
    name_width = min(max(map(width, names)), room)
    headings = zip([first_heading(decision, top), ""], figures[: -len(lines)])
    rows = [(cell(name, name_width) + cells).rstrip() for name, cells in headings]
    for line, name, cells, bar in zip(lines, names, figures[-len(lines) :], bars):
        if line.present is not None:
            rows.append((cell(name, name_width) + cell(cells, figures_width) + bar).rstrip())
        elif width(name) <= name_width:  # a sum has no counts, so its note takes their place
            rows.append(_with_note(cell(name, name_width) + cells, line.note))
        else:
            rows += [name, _with_note(" " * name_width + cells, line.note)]

    headline, because = summary(decision)
    head = _wrapped(f"{headline}\nverdict: {decision.verdict}{because}")
    workings = workings_text(decision) if top is None else ""
    return "\n\n".join(
        filter(None, [head, "\n".join(filter(None, rows)), _wrapped(legend), workings])
    )


def report_text(decision: Decision) -> str:
    """For spamd's REPORT. In ASCII, as Exim copies a report into headers and logs."""
    text = decision_text(decision, _REPORTED_WORDS).translate(str.maketrans("█│…", "#|~"))
    return text.encode("ascii", "backslashreplace").decode()


def _name(line: Line) -> str:
    return printable(f"{line.name} ({line.note})" if line.present and line.note else line.name)


def _with_note(row: str, note: str) -> str:
    """With as many of the note's examples as fit."""
    while note and width(printable(f"{row}  {note}")) > WIDTH:
        note = note.rpartition(', "')[0]
    return printable(f"{row}  {note}").rstrip()


def _wrapped(text: str) -> str:
    return "\n".join([textwrap.fill(printable(line), WIDTH) for line in text.split("\n")])


def _aligned(columns: list[list[str]]) -> list[str]:
    """Each line begins with the gap after the name."""
    return table([["", *row] for row in zip(*columns)])


def _bars(decision: Decision, lines: list[Line], length: int, colour: bool) -> list[str]:
    """A bar for each line. The heaviest single word or term has a full one."""
    weights = [*map(decision.sides[0].weight, (line.log_likelihood for line in lines))]
    full = heaviest([weight for weight, line in zip(weights, lines) if line.present is not None])
    bars = []
    for weight in weights:
        blocks = "█" * round(min(abs(weight) / full, 1) * length)
        tinted = click.style(blocks, fg="yellow" if weight > 0 else "cyan") if colour else blocks
        if weight > 0:
            bars.append(" " * (1 + length) + f"│{tinted}")
        else:
            bars.append(" " * (1 + length - len(blocks)) + f"{tinted}│")
    return bars
