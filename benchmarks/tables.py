"""The tables that the benchmarks make, and their places in the page."""

import re
from pathlib import Path

Table = list[list[str]]
"""The first row holds the heads."""
LOST, MISSED = "good mail lost, %", "spam missed, %"


def markdown(table: Table) -> str:
    heads, *rows = [f"| {' | '.join(row)} |\n" for row in table]
    return "".join([heads, "|---" * len(table[0]), "|\n", *rows])


def put_in_page(page: Path, name: str, table: Table) -> None:
    """Replace what stands between `<!-- name -->` and the next `<!-- end -->`, if any."""
    marked = re.compile(f"(<!-- {re.escape(name)} -->\n).*?(<!-- end -->)", re.DOTALL)
    text = marked.sub(lambda m: f"{m[1]}{markdown(table)}\n{m[2]}", page.read_text("utf-8"))
    page.write_text(text, "utf-8")


def judged(target: str, is_met: bool) -> str:
    """A cell for the column of targets."""
    if is_met:
        return f"{target}: met"
    return f"{target}: **missed**"


def at_most(target: float, figure: float) -> str:
    return judged(str(target), figure <= target)
