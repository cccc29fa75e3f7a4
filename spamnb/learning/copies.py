"""Where each mail lies, where it lay, and which of its copies have changed since the last run."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from spamnb.learning.folders import Copy, KnownFolder, flags_of
from spamnb.mailboxes.message import Flags, Message

Keys = Collection[str] | None
"""The mails to look at. None stands for all."""


class Location(NamedTuple):
    folder: KnownFolder
    fingerprint: str
    copy: Copy

    @property
    def flags(self) -> Flags:
        return flags_of(self.copy.flag_bits)

    @property
    def message(self) -> Message | None:
        """None unless its folder was listed in this run, and can be read again."""
        return self.folder.messages.get(self.fingerprint)


Locations = dict[str, Location]
"""By key. Of several copies it holds the one whose folder takes precedence."""


class Comparison(NamedTuple):
    """This run's listings beside the last run's."""

    now: Locations
    before: Locations
    appeared: Locations
    vanished: Locations
    reflagged: Locations


def compare(folders: Sequence[KnownFolder], keys: Keys) -> Comparison:
    """`folders` are in order of precedence."""
    as_they_were = sorted(folders, key=lambda folder: folder.last.precedence)
    now = locate(((f, f.copies) for f in folders), keys)
    before = locate(((f, f.last_copies) for f in as_they_were), keys)
    if not before:
        return Comparison(now, {}, now, {}, {})
    return Comparison(
        now,
        before,
        appeared=locate(((f, f.new_copies()) for f in folders), keys),
        vanished=locate(((f, f.vanished_copies()) for f in as_they_were), keys),
        reflagged=locate(((f, f.reflagged_copies()) for f in folders), keys),
    )


def locate(folders: Iterable[tuple[KnownFolder, Mapping[str, Copy]]], keys: Keys) -> Locations:
    found: Locations = {}
    if keys is not None and not keys:
        return found
    for folder, copies in folders:
        for fingerprint, copy in copies.items():
            if (keys is None or copy.key in keys) and copy.key not in found:
                found[copy.key] = Location(folder, fingerprint, copy)
    found.pop("", None)  # what could not be read
    return found


def changed_keys(folders: Iterable[KnownFolder]) -> set[str]:
    """The mails that have come, gone, or got other flags."""
    differing = (f.copies.items() ^ f.last_copies.items() for f in folders if f.found is not None)
    return {copy.key for copies in differing for _, copy in copies} - {""}


def disputes(folders: Iterable[KnownFolder], locations: Locations) -> dict[str, str]:
    """A warning for each mail that the command gives under two classes."""
    warnings = {}
    for folder in filter(lambda folder: folder.given_class, folders):
        for fingerprint, copy in folder.copies.items():
            first = locations.get(copy.key)
            if first and first.folder.given_class != folder.given_class:
                both = f"{_name(first)} and {_name(Location(folder, fingerprint, copy))}"
                warnings[copy.key] = f"skipped one mail given as both {both}; remove one copy"
    return warnings


def _name(location: Location) -> str:
    name = location.message.name if location.message else location.folder.folder.name
    return f"{name} ({location.folder.label})"
