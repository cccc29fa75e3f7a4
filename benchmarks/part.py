"""What every part of the benchmark is given."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.corpora import Corpus, Household, Item
from benchmarks.filters import Filter
from benchmarks.trials import Trials


class Setup(NamedTuple):
    corpora: Sequence[Corpus]
    """The first is the public corpus."""
    home: Household | None
    peers: Mapping[str, Filter]
    trials: Trials
    scratch: Path
    """An empty folder."""
    plot: Path

    @property
    def names(self) -> list[str]:
        return [corpus.name for corpus in self.corpora]

    @property
    def nvdimm(self) -> Corpus | None:
        return next((corpus for corpus in self.corpora if corpus.name == "nvdimm"), None)

    @property
    def wanted(self) -> list[Item]:
        """The newsletters that go with nvdimm. Empty without them."""
        return self.nvdimm.new_kind[1] if self.nvdimm and self.nvdimm.new_kind else []

    def only_peer(self, name: str) -> dict[str, Filter]:
        """Empty in a run without peers."""
        return {name: self.peers[name]} if name in self.peers else {}
