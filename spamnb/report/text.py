"""A decision for the terminal, in 80 columns."""

import textwrap
from collections.abc import Iterator

import click

from spamnb.bayes.decision import Decision
from spamnb.report.cells import WIDTH, cell, printable, table, width
from spamnb.report.view import (
    Column,
    Line,
    first_heading,
    heaviest,
    summary,
    table_of,
    workings_text,
)

_REPORTED_WORDS = 15
_SHORT_NAME = 8
_NARROWEST_NAMES = 20
_LONGEST_BAR, _SHORTEST_BAR = 5, 2


def decision_text(decision: Decision, top: int | None, colour: bool = False) -> str:
    headline, because = summary(decision)
    lines, columns, legend = table_of(decision, top)
    figures, key = _figures(decision, columns, WIDTH - _longest_sum(lines))
    parts = [
        _wrapped(f"{headline}\nverdict: {decision.verdict}{because}"),
        "\n".join(_rows(decision, first_heading(decision, top), lines, figures, colour)),
        _wrapped(legend + key),
        workings_text(decision) if top is None else "",
    ]
    return "\n\n".join(filter(None, parts))


def _longest_sum(lines: list[Line]) -> int:
    """A long word may be cut to make room, but the name of a sum should stay whole."""
    return max(width(line.name) for line in lines if line.present is None)


def _figures(decision: Decision, columns: list[Column], room: int) -> tuple[list[str], str]:
    """All but the first column, with their headings. Also the key to any letters in those."""
    figures = _aligned([[prefix + label, *cells] for prefix, label, cells in columns])
    if max(map(width, figures)) <= room:
        return figures, ""
    # Headings of two lines, with a letter for each long name of a class.
    labels = dict.fromkeys(column.label for column in columns if column.label in decision.scores)
    letters = dict(zip([label for label in labels if width(label) > _SHORT_NAME], "ABCDE"))
    figures = _aligned([[a.strip(), letters.get(b, b), *cells] for a, b, cells in columns])
    return figures, "".join(f"\n{letter} is {name}" for name, letter in letters.items())


def _rows(
    decision: Decision, heading: str, lines: list[Line], figures: list[str], colour: bool
) -> Iterator[str]:
    figures_width = max(map(width, figures))
    room, bars = WIDTH - figures_width, [""] * len(lines)
    spare = room - max(_NARROWEST_NAMES, _longest_sum(lines))
    bar_length = min(_LONGEST_BAR, (spare - 2) // 2)
    if bar_length >= _SHORTEST_BAR:
        room, bars = room - 2 * bar_length - 2, _bars(decision, lines, bar_length, colour)
    names = [*map(_name, lines)]
    name_width = min(max(map(width, names)), room)

    for name, cells in zip([heading, ""], figures[: -len(lines)]):
        yield (cell(name, name_width) + cells).rstrip()
    for line, name, cells, bar in zip(lines, names, figures[-len(lines) :], bars):
        if line.present is not None:
            yield (cell(name, name_width) + cell(cells, figures_width) + bar).rstrip()
        elif width(name) <= name_width:  # a sum has no counts, so its note takes their place
            yield _with_note(cell(name, name_width) + cells, line.note)
        else:
            yield name
            yield _with_note(" " * name_width + cells, line.note)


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
