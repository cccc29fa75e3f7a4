"""Run the benchmarks, and put each table between its marks in docs/benchmarks.md."""

import os
import shutil
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import click

from benchmarks import (
    accuracy,
    boilerplate,
    bounds,
    classes,
    corpora,
    disguises,
    habits,
    imap,
    online,
    reasons,
    rescues,
    senders,
    server,
    slips,
    speed,
    starts,
)
from benchmarks.corpora import Corpus
from benchmarks.part import Setup
from benchmarks.peers import PEERS
from benchmarks.tables import Table, markdown, put_in_page
from benchmarks.trials import Trials

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "benchmarks.md"


class Part(NamedTuple):
    measure: Callable[[Setup], dict[str, Table]]
    programs: Sequence[str] = ()


PARTS = {
    "accuracy": Part(accuracy.measure),
    "classes": Part(classes.measure),
    "disguises": Part(disguises.measure),
    "boilerplate": Part(boilerplate.measure),
    "starts": Part(starts.measure),
    "keep": Part(bounds.measure),
    "online": Part(online.measure),
    "reasons": Part(reasons.measure),
    "speed": Part(speed.measure, speed.PROGRAMS),
    "server": Part(server.measure, server.PROGRAMS),
    "habits": Part(habits.measure),
    "rescues": Part(rescues.measure),
    "slips": Part(slips.measure),
    "senders": Part(senders.measure),
    "imap": Part(imap.measure, imap.PROGRAMS),
}
TUNING_PARTS = ("accuracy", "classes", "disguises", "boilerplate", "starts", "keep", "online")


@click.command()
@click.argument("more", metavar="[CORPUS]...", nargs=-1, type=click.Path(True, path_type=Path))
@click.option("--only", type=click.Choice([*PARTS]), multiple=True, help="Run this part alone.")
@click.option(
    "--archives",
    type=click.Path(file_okay=False, path_type=Path),
    default="../shared",
    show_default=True,
    help="The folder with the other corpora, as NAME.tar.xz and NAME-order.tsv.",
)
@click.option("--skip", type=click.Choice(corpora.OTHERS), multiple=True, help="Leave this out.")
@click.option("--tuning", is_flag=True, help="Use the training parts alone, without the peers.")
@click.option("--no-peers", is_flag=True, help="Measure accuracy for spamnb alone.")
@click.option("--print", "only_print", is_flag=True, help="Leave docs/ alone.")
def main(
    more: Sequence[Path],
    only: Sequence[str],
    archives: Path,
    skip: Sequence[str],
    tuning: bool,
    no_peers: bool,
    only_print: bool,
) -> None:
    """Measure spamnb beside its peers, on the standard corpora and on each CORPUS.

    The tables are printed. A run on just the six standard corpora, with the peers, also puts
    them into docs/benchmarks.md.
    """
    possible = TUNING_PARTS if tuning else [*PARTS]
    if not set(only) <= set(possible):
        raise click.UsageError(f"--tuning has only these parts: {', '.join(possible)}")
    parts = {name: PARTS[name] for name in only or possible}
    peers = {} if tuning or no_peers else PEERS
    programs = {peer.program for peer in peers.values()}
    programs.update(*(part.programs for part in parts.values()))
    if missing := sorted(program for program in programs if not shutil.which(program)):
        raise click.ClickException(f"install these programs first: {' '.join(missing)}")

    found = [n for n in corpora.OTHERS if n not in skip and corpora.is_archived(n, archives)]
    publishes = found == [*corpora.OTHERS] and bool(peers) and not (more or only_print)
    plot = PAGE.with_name("roc.png") if publishes else ROOT / "build" / "roc.png"
    plot.parent.mkdir(exist_ok=True)

    with TemporaryDirectory(prefix="spamnb-bench-") as name:
        scratch = Path(name)
        _ignore_own_settings(scratch)
        sets = _read_corpora(found, archives, more, scratch / "corpora")
        home = None if tuning else corpora.household(archives, scratch / "home")
        if tuning:
            sets = [*map(corpora.for_tuning, sets)]
        pool = ProcessPoolExecutor()
        trials = Trials(pool)
        try:
            for title, part in parts.items():
                start = time.monotonic()
                setup = Setup(sets, home, peers, trials, scratch / title, plot)
                setup.scratch.mkdir()
                for mark, table in part.measure(setup).items():
                    print(f"{mark}\n{markdown(table)}", flush=True)
                    if publishes:
                        put_in_page(PAGE, mark, table)
                shutil.rmtree(setup.scratch)
                print(f"({title} took {time.monotonic() - start:.0f} s)\n", flush=True)
        finally:
            pool.shutdown(cancel_futures=True)
    print(f"{PAGE} is updated." if publishes else f"{PAGE} is left alone.")


def _ignore_own_settings(scratch: Path) -> None:
    """A threshold in the user's config file would change the verdicts."""
    os.environ["HOME"] = str(scratch)
    for name in ("SPAMNB_MODEL", "XDG_DATA_HOME"):
        os.environ.pop(name, None)


def _read_corpora(
    names: Sequence[str], archives: Path, more: Sequence[Path], scratch: Path
) -> list[Corpus]:
    return [
        corpora.fetched(ROOT / "corpus", scratch / corpora.PUBLIC),
        *(corpora.archived(name, archives, scratch / name) for name in names),
        *(corpora.by_path(path, scratch / str(number)) for number, path in enumerate(more)),
    ]


main()
