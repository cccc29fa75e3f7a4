"""A decision as one HTML page that loads nothing and runs nothing."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from html import escape
from importlib.resources import files
from itertools import accumulate, pairwise

from spamnb.bayes.counts import WORD
from spamnb.bayes.decision import Decision, Sides
from spamnb.features.extract import Extractor
from spamnb.features.words import split_spans
from spamnb.mail.header import first
from spamnb.mail.mime import Mail
from spamnb.reasons import stems_of
from spamnb.report.cells import number, printable
from spamnb.report.view import (
    Line,
    Table,
    first_heading,
    heaviest,
    summary,
    table_of,
    workings_text,
)

_SHOWN_CHARACTERS = 50_000
_SHOWN_HIDDEN_CHARACTERS = 2_000
_LONGEST_FIELD = 300
# Persian, emoji and newsletters are full of these. Unlike direction marks, they move no text.
_JOINERS = "\u00ad\u200b\u200c\u200d\u2060\ufeff"


def whole_page(articles: Iterable[str]) -> Iterator[str]:
    """The page in pieces. Nothing comes before the first article, which may yet fail."""
    style = files("spamnb.report").joinpath("page.css").read_text(encoding="utf-8")
    start = f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>spamnb: why this verdict</title>
<style>{style}</style></head><body><main>"""
    for position, article in enumerate(articles):
        yield article if position else f"{start}\n{article}"
    yield "</main></body></html>"


def decision_html(
    source: str,
    decision: Decision,
    mail: Mail | None,
    extractor: Extractor,
    top: int | None,
    facts: Mapping[str, object],
) -> str:
    table = table_of(decision, top)
    headline, because = summary(decision)
    workings = workings_text(decision) if top is None else ""
    shown = _tinted_mail(decision, mail, extractor) if mail else "<p>It could not be read.</p>"
    return f"""<article>
<header><h1>Verdict: {_text(decision.verdict)}<small>{_text(because)}</small></h1>
<p>{_text(headline)}</p>
<dl>{_facts(source, mail, facts)}</dl></header>
<section><h2>The mail</h2>{shown}</section>
<section><h2>The reasons</h2>
<div class="reasons">{_table(table, decision.sides[0], first_heading(decision, top))}</div>
<p class="legend">{_lines(table.legend)}</p><pre>{_lines(workings)}</pre></section>
</article>"""


def _facts(source: str, mail: Mail | None, facts: Mapping[str, object]) -> str:
    known = {name: mail.decode(first(mail.fields, name)) for name in ("from", "date") if mail}
    shown = {name: _text(value[:_LONGEST_FIELD]) for name, value in known.items()}
    shown["source"] = _text("stdin" if source == "-" else source)
    shown |= {name: _lines(str(value)) for name, value in facts.items() if value}
    return "".join(f"<dt>{_text(k)}</dt><dd><bdi>{v}</bdi></dd>" for k, v in shown.items() if v)


def _text(text: str) -> str:
    if not text.isprintable():
        text = "".join(c if c in _JOINERS else printable(c) for c in text)
    return escape(text)


def _lines(text: str) -> str:
    return "\n".join(map(_text, text.split("\n")))


def _side(weight: float) -> str:
    return "warm" if weight > 0 else "cool"


def _mark(share: float, text: str, title: str) -> str:
    look = f'class="{_side(share)}" style="--tint:{min(abs(share), 1):.2f}"'
    return f'<mark {look} title="{_text(title)}">{_text(text)}</mark>'


def _tinted_mail(decision: Decision, mail: Mail, extractor: Extractor) -> str:
    sides = decision.sides[0]
    fields = [terms for terms in decision.evidence.present_terms() if terms.field == WORD]
    words = {word.term: word for word in decision.weightiest(fields, None)}
    weights = {stem: sides.weight(word.log_likelihood) for stem, word in words.items()}
    full = heaviest([*weights.values()])

    @cache
    def tinted(span: str) -> str:
        stem = next(filter(weights.get, stems_of(extractor, span)), None)
        if stem is None:
            return _lines(span)
        mails = words[stem].mails or {}
        seen = ", ".join([f"{mails[name]} {name}" for name in sides])
        return _mark(weights[stem] / full, span, f"{number(weights[stem], '+')}; seen in {seen}")

    def block(text: str) -> str:
        return "".join(map(tinted, split_spans(_tidy(text))))

    key = f"{_mark(0.7, f'for {sides.plus}', '')} {_mark(-0.7, f'for {sides.minus}', '')}"
    parts = [
        f'<p class="key">{key} A stronger tint weighs more.</p>',
        _hidden_text(mail),
        f'<div class="mail"><h3 dir="auto">{block(mail.subject) or "(no subject)"}</h3>',
        f'<div dir="auto">{block(mail.text[:_SHOWN_CHARACTERS])}</div></div>',
    ]
    if len(mail.text) > _SHOWN_CHARACTERS:
        parts.append("<p>The rest of the text is not shown.</p>")
    return "".join(parts)


def _tidy(text: str) -> str:
    """Markup leaves runs of blanks and empty lines."""
    return re.sub(r"\n(?: ?\n)+", "\n\n", re.sub(r"[^\S\n]+", " ", text)).strip()


def _hidden_text(mail: Mail) -> str:
    hidden = _tidy(mail.hidden_text)
    if not hidden:
        return ""
    if len(hidden) > _SHOWN_HIDDEN_CHARACTERS:
        hidden = hidden[:_SHOWN_HIDDEN_CHARACTERS] + "…"
    return (
        '<details class="hidden"><summary>This mail has hidden text, which a reader would not '
        f'see.</summary><div dir="auto">{_lines(hidden)}</div></details>'
    )


def _table(table: Table, sides: Sides, name_heading: str) -> str:
    headings = [name_heading, *(column.prefix + column.label for column in table.columns)]
    head = "".join(f'<th scope="col">{_text(heading)}</th>' for heading in headings)
    direction = f"← {_text(sides.minus)} · {_text(sides.plus)} →"
    rows = []
    for at, (line, bar) in enumerate(zip(table.lines, _waterfall(table.lines, sides))):
        cells = [f"<td>{column.cells[at]}</td>" for column in table.columns]
        # A sum has no counts, so its note takes their place.
        if line.present is None and line.note and (empty := cells.count("<td></td>")):
            cells[-empty:] = [f'<td colspan="{empty}" class="note">{_text(line.note)}</td>']
            line = line._replace(note="")
        rows.append(f'<tr><th scope="row">{_name(line)}</th>{"".join(cells)}{bar}</tr>')
    return (
        f'<table><thead><tr>{head}<th scope="col" class="track">{direction}</th></tr></thead>'
        f"<tbody>{''.join(rows)}</tbody></table>"
    )


def _name(line: Line) -> str:
    note = "absent" if line.present is False else line.note
    name = f"<bdi>{_text(line.name)}</bdi>"
    return f"{name} <small>(<bdi>{_text(note)}</bdi>)</small>" if note else name


def _waterfall(lines: list[Line], sides: Sides) -> Iterator[str]:
    """A cell for each line, whose bar starts where the one above it ended. The last is the sum."""
    steps = [sides.weight(line.log_likelihood) for line in lines[:-1]]
    # An impossible class gives an endless bar, which is drawn twice as long as any other.
    endless = 2 * heaviest(steps)
    steps = [step if math.isfinite(step) else math.copysign(endless, step) for step in steps]
    ends = [0.0, *accumulate(steps)]
    low, span = min(ends), (max(ends) - min(ends)) or 1.0
    for start, end in [*pairwise(ends), (0.0, ends[-1])]:
        left, length = 100 * (min(start, end) - low) / span, 100 * abs(end - start) / span
        yield (
            f'<td class="track" style="--zero:{-100 * low / span:.1f}%"><div><i '
            f'class="{_side(end - start)}" style="left:{left:.1f}%;width:{length:.1f}%"></i>'
            "</div></td>"
        )
