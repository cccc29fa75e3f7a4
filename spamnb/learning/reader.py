"""Read listed messages on all cores, downloading first those that lie on a server."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from functools import cache
from itertools import zip_longest
from typing import NamedTuple

from spamnb.errors import SpamnbError, Unlisted, Unreadable
from spamnb.learning.folders import KnownFolder
from spamnb.learning.reading import Depth, Reading, read_mail
from spamnb.learning.update import ModelUpdate
from spamnb.mailboxes.message import Message
from spamnb.mailboxes.protocol import Role
from spamnb.parallel import parallel_map
from spamnb.store.draft import prepare_to_compact
from spamnb.units import DAY

Located = tuple[KnownFolder, Message]
_DOWNLOADS_AT_A_TIME = 200
_MAILS_BEFORE_COMPACTION = 300


class Hooks(NamedTuple):
    """How a caller follows and limits a run."""

    warn: Callable[[str], None]
    progress: Callable[[int], None] | None = None
    jobs: int | None = None
    keeps_to_budget: bool = False
    downloads_between_saves: int | None = 2000


class Need(Enum):
    """What a message is read for."""

    NEWS = auto()
    """Which mail it is, with its features unless the model has them."""
    FEATURES = auto()
    SENDER = auto()


class _Job(NamedTuple):
    message: Message
    label: str | None
    depth: Depth


def _depth(folder: KnownFolder, need: Need) -> Depth:
    if need is Need.FEATURES:
        return Depth.WHOLE
    if folder.role is Role.SENT:
        return Depth.SENT_HEADER
    has_header_only = need is Need.SENDER and folder.is_remote
    return Depth.HEADER if has_header_only or folder.label is None else Depth.WHOLE


class Reader:
    def __init__(self, update: ModelUpdate, hooks: Hooks, now: float) -> None:
        self.has_more = False
        """Whether there is more to download once this much has been saved."""
        self.is_waiting = False
        """Whether downloads were left for another day."""
        self.oldest_kept = update.oldest_kept()
        self._update, self._hooks, self._now = update, hooks, now
        self._extractor = cache(update.draft.settings.extractor)
        self._has_format_1_keys = update.ledger.has_format_1_keys
        self._downloads, self._is_cut_off = 0, False

    def read(
        self, located: Iterable[Located], need: Need
    ) -> Iterator[tuple[KnownFolder, Message, Reading | Unreadable]]:
        waiting = deque[Located]()

        def jobs() -> Iterator[_Job]:
            for folder, message in located:
                waiting.append((folder, message._replace(content=None)))
                yield _Job(message, folder.label, _depth(folder, need))

        def work(job: _Job) -> Reading | Unreadable:
            try:
                return self._read_one(job, need)
            except Unreadable as problem:
                return problem

        results = parallel_map(work, jobs(), lambda job: job.message.size, self._hooks.jobs)
        for count, result in enumerate(results):
            if count == _MAILS_BEFORE_COMPACTION:
                prepare_to_compact()  # while the workers are busy
            yield *waiting.popleft(), result
            if self._hooks.progress:
                self._hooks.progress(1)

    def _read_one(self, job: _Job, need: Need) -> Reading:
        def wants_features(key: str, time: int) -> bool:
            if need is not Need.NEWS:
                return need is Need.FEATURES
            is_too_old = time < self.oldest_kept.get(job.label or "", 0)
            return not (is_too_old or self._update.has_features(key))

        extractor, has_format_1_keys = self._extractor(), self._has_format_1_keys
        return read_mail(job.message, extractor, has_format_1_keys, job.depth, wants_features)

    def downloaded(self, located: Iterable[Located], need: Need) -> Iterator[Located]:
        """A failure ends the downloads, and what has come so far is still learned."""
        queue, most = _newest_first(located), self._hooks.downloads_between_saves
        for start in range(0, len(queue), _DOWNLOADS_AT_A_TIME):
            by_folder = defaultdict(list)
            for folder, message in queue[start : start + _DOWNLOADS_AT_A_TIME]:
                # New mail has to be sorted, whatever the old has cost.
                is_old = message.time <= self._now - DAY
                if is_old and self._hooks.keeps_to_budget and folder.account.is_spent():
                    self.is_waiting = True
                else:
                    by_folder[folder].append(message)
            if by_folder and most and self._downloads >= most and not self._is_cut_off:
                self.has_more = True
                return
            for folder, messages in by_folder.items():
                account = folder.account
                fetch = account.fetch_headers if need is Need.SENDER else account.fetch
                try:
                    for message in () if self._is_cut_off else fetch(folder.folder, messages):
                        self._downloads += 1
                        yield folder, message
                except SpamnbError as fault:
                    folder.fault, self._is_cut_off = fault, not isinstance(fault, Unlisted)


def _newest_first(located: Iterable[Located]) -> list[Located]:
    """Junk and sent mail take turns with the rest, so that any budget gives a working filter."""
    queues: dict[Role, list[Located]] = {Role.JUNK: [], Role.GOOD: [], Role.SENT: []}
    for folder, message in sorted(located, key=lambda pair: -pair[1].time):
        queues.get(folder.role, queues[Role.GOOD]).append((folder, message))
    return [pair for turn in zip_longest(*queues.values()) for pair in turn if pair]
