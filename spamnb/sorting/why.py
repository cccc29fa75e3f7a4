"""Find a mail that someone misses, and what was done with it."""

from collections.abc import Iterator, Sequence

from spamnb.bayes.counts import SPAM
from spamnb.learning.folders import KnownFolder
from spamnb.learning.reading import header_verdict
from spamnb.learning.state import UserMove, history_of
from spamnb.sorting.moves import read_moves
from spamnb.sorting.recent import RecentMail, fetched_mail, key_in, recent_mail
from spamnb.store.draft import Draft

_USER_MOVES = {
    UserMove.RESCUED: "you rescued it",
    UserMove.JUNKED: "you junked it",
    UserMove.FILED: "you moved it",
}


def find_mail(
    draft: Draft, folders: Sequence[KnownFolder], text: str, since: float
) -> list[RecentMail]:
    """Newest first, and each mail once, in the folder that counts for it."""
    moved = {move.key for move in read_moves(draft.ledger) if move.time >= since}
    found: dict[str, RecentMail] = {}
    for folder in sorted(folders, key=lambda folder: folder.rank):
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
    history = history_of(draft.ledger, key)
    moves = [move for move in read_moves(draft.ledger) if move.key == key]
    if verdict := header_verdict([*mail.fetched.mail.notes.items()]):
        yield mail.time, f"it was delivered with the verdict {verdict}"
    for move in moves:
        done = "has yet to move" if move.state == "planned" else "moved"
        yield move.time, f"sort judged it {move.verdict}, and {done} it to {move.target}"
        if move.state == "undone":
            yield 0, "sort --undo took that back"
    if history.sorted_at and not moves:
        place = "moved it" if history.moved_to else "left it in the inbox"
        yield history.sorted_at, f"sort judged it {history.verdict}, and {place}"
    if not (verdict or history.sorted_at):
        is_others = mail.folder.label == SPAM and not history.user_move
        yield 0, "spamnb gave it no verdict" + ("; you or another filter put it there" * is_others)
    if history.user_move:
        yield history.user_moved_at, _USER_MOVES[UserMove(history.user_move)]
    if entry := draft.ledger.entries.get(key):
        yield 0, f"it is learned as {entry.label}"
