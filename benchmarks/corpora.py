"""The corpora: their mails in order of arrival, and the parts that train and test."""

import csv
import mailbox
import os
import random
import tarfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy

from benchmarks import public
from benchmarks.mails import arrival
from benchmarks.programs import SPAMNB, run

PUBLIC = "SpamAssassin"
OTHERS = ("enron1", "enron2", "enron4", "nvdimm", "turkish")
DRAWS = 5
FIRST_FILE_TIME = 1_600_000_000


class Item(NamedTuple):
    label: str
    path: Path
    original_name: str = ""


class Corpus(NamedTuple):
    name: str
    ordered: list[Item]
    train: list[Item]
    test: list[Item]
    cold: list[list[Item]]
    new_kind: tuple[str, list[Item]] | None = None
    """The name of a split, and its good mail: bulk mail, unlike the rest of the corpus's."""


class Household(NamedTuple):
    """One household's recent mail, in two halves that share no sender's domain."""

    list_mail: list[Item]
    """Good mail of a mailing list, which stands for the rest of their past."""
    halves: tuple[list[Item], list[Item]]

    @property
    def mails(self) -> list[Item]:
        return self.halves[0] + self.halves[1]


def of_class(items: Iterable[Item], label: str) -> list[Item]:
    return [item for item in items if item.label == label]


def draws(items: Sequence[Item], ham: int, spam: int, count: int = DRAWS) -> list[list[Item]]:
    """Seeded samples of so many mails of each class, each in order of arrival."""
    samples = []
    for draw in range(1, count + 1):
        picked = set()
        for label, size, seed in (("ham", ham, 2 * draw), ("spam", spam, 2 * draw + 1)):
            pool = of_class(items, label)
            picked.update(random.Random(seed).sample(pool, min(size, len(pool))))
        samples.append([item for item in items if item in picked])
    return samples


def fetched(folder: Path, scratch: Path) -> Corpus:
    """The public corpus as `spamnb fetch` leaves it."""
    paths = [path for label in ("ham", "spam") for path in (folder / label).glob("?????.*")]
    if not paths:
        raise SystemExit(f"{folder} holds no corpus; run `make corpus`")
    arrivals = {path: arrival(path) for path in paths}
    paths.sort(key=lambda path: (arrivals[path], path.name))
    sets = {path.name: name for path, name in public.sets_of(arrivals).items()}
    items = _copies(((p.parent.name, p.name, p.read_bytes()) for p in paths), scratch)
    corpus = _split_by_time(PUBLIC, items, lambda item: sets[item.original_name])
    hard = [item for item in items if sets[item.original_name] == "hard_ham"]
    return corpus._replace(new_kind=("no hard ham", hard))


def is_archived(name: str, folder: Path) -> bool:
    return (folder / f"{name}.tar.xz").is_file() and (folder / f"{name}-order.tsv").is_file()


def archived(name: str, folder: Path, scratch: Path) -> Corpus:
    """A corpus from NAME.tar.xz, with the order and the splits that NAME-order.tsv gives."""
    content = _unpacked(folder / f"{name}.tar.xz")
    with (folder / f"{name}-order.tsv").open() as table:
        rows = [*csv.DictReader(table, delimiter="\t")]
    mails = ((r["label"], r["name"], content[f"{name}/{r['label']}/{r['name']}"]) for r in rows)
    items = _copies(mails, scratch)
    train = [item for item, row in zip(items, rows) if row["later"] == "train"]
    test = [item for item, row in zip(items, rows) if row["later"] == "test"]
    cold = [
        [item for item, row in zip(items, rows) if str(draw) in row["cold"]]
        for draw in range(1, DRAWS + 1)
    ]
    corpus = Corpus(name, items, train, test, cold)
    if name == "nvdimm" and (folder / "wanted.tar.xz").is_file():
        files = sorted(_unpacked(folder / "wanted.tar.xz").items())
        wanted = [("ham", path, raw) for path, raw in files if "/ham/" in path]
        corpus = corpus._replace(new_kind=("wanted", _copies(wanted, scratch / "wanted")))
    return corpus


def household(folder: Path, scratch: Path) -> Household | None:
    """From home.tar.xz. A file's name is its half's letter and then its place in time."""
    if not (folder / "home.tar.xz").is_file():
        return None
    files = {p: raw for p, raw in _unpacked(folder / "home.tar.xz").items() if p.endswith(".eml")}
    paths = sorted(files, key=lambda path: (Path(path).stem[1:], path))
    items = _copies([("spam" if "/spam/" in p else "ham", p, files[p]) for p in paths], scratch)
    list_mail = [item for item in items if "/list/" in item.original_name]
    own = [item for item in items if "/list/" not in item.original_name]
    first = [item for item in own if Path(item.original_name).name.startswith("a")]
    return Household(list_mail, (first, [item for item in own if item not in first]))


def _unpacked(archive: Path) -> dict[str, bytes]:
    with tarfile.open(archive) as tar:
        return {m.name: file.read() for m in tar if (file := tar.extractfile(m))}


def by_path(folder: Path, scratch: Path) -> Corpus:
    """Any CORPUS that `spamnb preprocess` takes. Every class but spam counts as ham."""
    unsorted = scratch / "unsorted"
    unsorted.mkdir(parents=True)
    matrix = unsorted / "x.npz"
    run(SPAMNB, "preprocess", folder, "-o", unsorted / "V.txt", "--matrix", matrix)
    listed = numpy.load(matrix)
    labels = {}
    for path, label in zip(_files(map(str, listed["sources"]), unsorted), listed["labels"]):
        labels[path] = "spam" if label == "spam" else "ham"
    if len(set(labels.values())) < 2:
        raise SystemExit(f"{folder} needs both good mail and spam")
    mails = ((labels[path], path.name, path.read_bytes()) for path in sorted(labels, key=arrival))
    return _split_by_time(folder.name, _copies(mails, scratch), lambda item: item.label)


def for_tuning(corpus: Corpus) -> Corpus:
    """The training part alone, split again. Settings are chosen on this."""
    return _split_by_time(corpus.name, corpus.train, lambda item: item.label)


def _files(sources: Iterable[str], folder: Path) -> Iterator[Path]:
    """A file for each source. `PATH:N`, the Nth mail of an mbox, is written into `folder`."""
    boxes = {}
    for place, source in enumerate(sources):
        if os.path.isfile(source):
            yield Path(source)
            continue
        name, _, number = source.rpartition(":")
        if name not in boxes:
            boxes[name] = mailbox.mbox(name, create=False)
        path = folder / f"{place}.eml"
        path.write_bytes(boxes[name].get_bytes(boxes[name].keys()[int(number) - 1]))
        yield path


def _copies(mails: Iterable[tuple[str, str, bytes]], folder: Path) -> list[Item]:
    """Numbered files with rising times: they are the user's own mail, and undated ones in order."""
    folder.mkdir(parents=True, exist_ok=True)
    items = []
    for number, (label, name, raw) in enumerate(mails):
        path = folder / f"{number:06}.eml"
        path.write_bytes(raw)
        time = FIRST_FILE_TIME + 600 * number
        os.utime(path, (time, time))
        items.append(Item(label, path, name))
    return items


def _split_by_time(name: str, items: list[Item], group_of: Callable[[Item], str]) -> Corpus:
    """The oldest two thirds of each group train."""
    groups = defaultdict(list)
    for item in items:
        groups[group_of(item)].append(item)
    older = {item for group in groups.values() for item in group[: 2 * len(group) // 3]}
    train = [item for item in items if item in older]
    test = [item for item in items if item not in older]
    return Corpus(name, items, train, test, draws(train, 50, 50))
