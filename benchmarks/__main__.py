"""Run the benchmarks, and put each table between its marks in docs/benchmarks.md."""

import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks import accuracy, corpora, robustness, speed
from benchmarks.filters import FILTERS

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "benchmarks.md"
PARTS = ("accuracy", "online", "robustness", "speed")


@click.command()
@click.argument("more", metavar="[CORPUS]...", nargs=-1, type=click.Path(True, path_type=Path))
@click.option("--only", type=click.Choice(PARTS), multiple=True, help="Default: all.")
@click.option("--tuning", is_flag=True, help="Use the training parts alone, and skip slow peers.")
def main(more: tuple[Path, ...], only: tuple[str, ...], tuning: bool) -> None:
    """Measure spamnb beside its peers. Runs with other corpora or --tuning leave docs/ alone."""
    programs = ("bogofilter", "spamprobe", "spamassassin", "spamc", "time")
    if missing := [program for program in programs if not shutil.which(program)]:
        raise click.ClickException(f"install these first (Debian's names): {' '.join(missing)}")
    shared = ROOT.parent / "shared"
    publish = shared.is_dir() and not (more or tuning)
    plot = PAGE.with_name("roc.png") if publish else ROOT / "build" / "roc.png"
    plot.parent.mkdir(exist_ok=True)

    def show(name: str, table: accuracy.Table) -> None:
        rows = [table[0], ["---"] * len(table[0]), *table[1:]]
        text = "".join(f"| {' | '.join(row)} |\n" for row in rows)
        print(f"{name}\n{text}", flush=True)
        if publish:
            marked = re.compile(f"(<!-- {name} -->\n).*?(<!-- end -->)", re.S)
            PAGE.write_text(marked.sub(lambda m: f"{m[1]}{text}\n{m[2]}", PAGE.read_text()))

    with TemporaryDirectory() as name:
        scratch, parts = Path(name), only or PARTS
        sets = [*corpora.known_corpora(ROOT / "corpus", shared, scratch)]
        sets += [corpora.by_path(path, scratch / f"more{i}") for i, path in enumerate(more)]
        sets = [*map(corpora.for_tuning, sets)] if tuning else sets
        if "accuracy" in parts:
            filters = {f: FILTERS[f] for f in (("spamnb", "bogofilter") if tuning else FILTERS)}
            for title, table in accuracy.compare(sets, filters, plot).items():
                show(title, table)
        if "online" in parts:
            show("online", accuracy.online(sets, scratch))
        if "robustness" in parts:
            show("scarce", robustness.scarce(sets))
            show("borrowed", robustness.borrowed(sets, scratch))
            show("padding", robustness.padding(sets, scratch))
            show("bounded", robustness.bounded(sets))
        if "speed" in parts:
            for title, table in speed.measure(sets[0], scratch).items():
                show(title, table)


main()
