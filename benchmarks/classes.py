"""Whether more classes of good mail cost any spam caught, or lose more ham."""

from zlib import crc32

from benchmarks.corpora import Corpus, of_class
from benchmarks.filters import Spamnb
from benchmarks.part import Setup
from benchmarks.tables import Table, judged
from benchmarks.trials import Trial, Trials

LEAST_PERCENT_OF_CATCH = 97
MOST_EXTRA_LOST = 1


def measure(setup: Setup) -> dict[str, Table]:
    two = [setup.trials.start(Spamnb(), corpus.train, corpus.test) for corpus in setup.corpora]
    cases = {
        "a third class of two mails": [_third_class(setup.trials, c) for c in setup.corpora],
        "50 classes of good mail": [_fifty_classes(setup.trials, c) for c in setup.corpora],
    }
    table = [["on the worst corpus", "% of the two-class catch", "more ham lost", "target"]]
    for name, trials in cases.items():
        pairs = [*zip(trials, two)]
        catch = min(100 * a.called_spam("spam") / max(1, b.called_spam("spam")) for a, b in pairs)
        extra_lost = max(a.called_spam("ham") - b.called_spam("ham") for a, b in pairs)
        is_met = catch >= LEAST_PERCENT_OF_CATCH and extra_lost <= MOST_EXTRA_LOST
        target = judged(f"{LEAST_PERCENT_OF_CATCH}; {MOST_EXTRA_LOST}", is_met)
        table.append([name, f"{catch:.1f}", str(extra_lost), target])
    return {"classes": table}


def _third_class(trials: Trials, corpus: Corpus) -> Trial:
    """The two newest good mails start a class, in a model that is already trained."""
    newest = of_class(corpus.train, "ham")[-2:]
    receipts = tuple(item._replace(label="receipts") for item in newest)
    rest = [item for item in corpus.train if item not in newest]
    return trials.start(Spamnb(added=receipts), rest, corpus.test)


def _fifty_classes(trials: Trials, corpus: Corpus) -> Trial:
    """Dealt out by checksum: no class has a subject of its own, and copies stay together."""
    names = ["ham", *(f"folder{number:02}" for number in range(1, 50))]
    train = of_class(corpus.train, "spam")
    for item in of_class(corpus.train, "ham"):
        train.append(item._replace(label=names[crc32(item.path.read_bytes()) % len(names)]))
    return trials.start(Spamnb(), train, corpus.test)
