"""Find a mail that someone misses, and what was done with it."""

from collections.abc import Iterator, Sequence

from spamnb.bayes.counts import SPAM
from spamnb.history.record import FILED, JUNKED, RESCUED, History
from spamnb.learning.folders import KnownFolder
from spamnb.learning.reading import header_verdict
from spamnb.sorting.moves import Move, read_moves
from spamnb.sorting.recent import RecentMail, fetched_mail, key_in, recent_mail
from spamnb.store.draft import Draft

_USER_MOVES = {
    RESCUED: "you rescued it",
    JUNKED: "you junked it",
    FILED: "you moved it",
}


def find_mail(
    draft: Draft, folders: Sequence[KnownFolder], text: str, since: float
) -> list[RecentMail]:
    """Newest first, and each mail once, in the folder that counts for it."""
    moved = {move.key for move in read_moves(draft.ledger) if move.time >= since}
    found: dict[str, RecentMail] = {}
    for folder in sorted(folders, key=lambda folder: folder.precedence):
        matches = [
            mail.message._replace(content=None) if folder.is_remote else mail.message
            for mail in recent_mail(folder, since, moved, headers_only=True)
            if any(
                text.casefold() in mail.field(n).casefold()
                for n in ("from", "subject", "message-id")
            )
        ]
        for mail in fetched_mail(folder, matches):
            found.setdefault(key_in(draft, mail), mail)
    return sorted(found.values(), key=lambda mail: -mail.time)


def events(draft: Draft, mail: RecentMail) -> Iterator[tuple[float, str]]:
    """When, and what was done. A time of 0 is not known."""
    key = key_in(draft, mail)
    history = draft.ledger.histories.get(key)
    moves = [move for move in read_moves(draft.ledger) if move.key == key]
    verdict = header_verdict([*mail.fetched.mail.notes.items()])
    if verdict:
        yield mail.time, f"it was delivered with the verdict {verdict}"
    yield from _sorting_events(history, moves)
    if not (verdict or history.sorted_at):
        yield 0, "spamnb gave it no verdict"
        if mail.folder.label == SPAM and not history.last_move:
            yield 0, "you or another filter put it there"
    if history.is_returned and not any(move.state == "undone" for move in moves):
        yield 0, "it is not in junk, but nothing shows that you rescued it"
    if history.last_move:
        yield history.moved_at, _USER_MOVES[history.last_move]
    if label := draft.ledger.label_of(key):
        yield 0, f"it is learned as {label}"


def _sorting_events(history: History, moves: Sequence[Move]) -> Iterator[tuple[float, str]]:
    for move in moves:
        done = "has yet to move" if move.state == "planned" else "moved"
        yield move.time, f"sort judged it {move.verdict}, and {done} it to {move.target}"
        if move.state == "undone":
            yield 0, "sort --undo took that back"
    if history.sorted_at and not moves:
        place = "moved it" if history.was_moved_by_sort else "left it in the inbox"
        yield history.sorted_at, f"sort judged it {history.verdict}, and {place}"
