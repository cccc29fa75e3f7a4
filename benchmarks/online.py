"""Each mail is classified, then learned, in order of arrival."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.corpora import Corpus
from benchmarks.part import Setup
from benchmarks.programs import SPAMNB, run
from benchmarks.tables import Table


def measure(setup: Setup) -> dict[str, Table]:
    corpora = setup.corpora[:2]
    indexes = [setup.scratch / f"index{number}" for number in range(len(corpora))]
    with ThreadPoolExecutor() as pool:
        rows = [*pool.map(_row, corpora, indexes)]
    return {"online": [["corpus", "good mail lost", "spam missed", "1-ROCA%"], *rows]}


def _row(corpus: Corpus, index: Path) -> list[str]:
    index.write_text("".join(f"{item.label} {item.path}\n" for item in corpus.ordered))
    report = run(SPAMNB, "evaluate", "--index", index, "--method", "online", "--format", "json")
    result = json.loads(report)["results"][0]
    wrong = ("{count} of {of}".format(**result[key]) for key in ("ham_lost", "spam_missed"))
    return [corpus.name, *wrong, f"{result['one_minus_roca_percent']:.3f}"]
