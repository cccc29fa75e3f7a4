"""`spamnb allow` and `spamnb block`."""

import click

from spamnb.cli.common import examples, tell, unused_model_option, warn
from spamnb.config import ENTRY_FORMS, config_path, list_entry, read_config
from spamnb.report.cells import printable

_entries_argument = click.argument("entries", metavar="[ENTRY]...", nargs=-1)
_remove_option = click.option("--remove", is_flag=True, help="Take the entries off the list.")


@click.command("allow", epilog=examples("spamnb allow ann@example.com @bank.example"))
@_entries_argument
@_remove_option
@unused_model_option
def allow_command(entries: tuple[str, ...], remove: bool) -> None:
    """Never junk mail from these senders, unless it is forged.

    An ENTRY is an address, or @DOMAIN for a domain and its subdomains. It is added to the config
    file, and taken off the block list. With no ENTRY, the list is printed.
    """
    _edit("allow", entries, remove)


@click.command("block", epilog=examples("spamnb block @loud.example", "spamnb block"))
@_entries_argument
@_remove_option
@unused_model_option
def block_command(entries: tuple[str, ...], remove: bool) -> None:
    """Junk all mail from these senders.

    An ENTRY is an address, or @DOMAIN for a domain and its subdomains. It is added to the config
    file, and taken off the allow list. With no ENTRY, the list is printed.
    """
    _edit("block", entries, remove)


def _edit(name: str, entries: tuple[str, ...], remove: bool) -> None:
    from spamnb.config_edit import add_entries, remove_entries  # it imports tomlkit

    if remove and not entries:
        raise click.UsageError("--remove needs an ENTRY")
    if not entries:
        for entry in getattr(read_config(), name):
            print(printable(entry))
        return
    if remove:
        for entry in remove_entries(name, entries):
            warn(f"{entry} was not on the {name} list")
    else:
        if wrong := [entry for entry in entries if not list_entry(entry)]:
            raise click.UsageError(f"{wrong[0]!r} is no address or domain; write {ENTRY_FORMS}")
        add_entries(name, entries)
    listed = getattr(read_config(), name)  # which tells of any other slip in the file
    tell(f"The {name} list in {config_path()} now holds: {', '.join(listed) or 'nobody'}")
