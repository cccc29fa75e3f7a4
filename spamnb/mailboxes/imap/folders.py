"""A server's folders, and which of them do not hold the user's own mail."""

import time
from contextlib import suppress

from imapclient import imap_utf7

from spamnb.config import AccountConfig
from spamnb.mailboxes.imap.client import Client
from spamnb.mailboxes.imap.connection import Connection
from spamnb.mailboxes.imap.content import download_headers, is_stub
from spamnb.mailboxes.imap.errors import Declined, Dropped
from spamnb.mailboxes.imap.listing import atom_text, open_folder
from spamnb.mailboxes.protocol import Folder, Role
from spamnb.mailboxes.roles import describe_folder
from spamnb.units import DAY

_NO_MAIL = {"\\noselect", "\\nonexistent"}
_VIEWS = {"\\flagged", "\\important"}
_SAMPLED_MAILS = 5


def list_folders(connection: Connection, config: AccountConfig) -> list[Folder]:
    listed, namespaces, greeting = connection.ask(
        "list the folders", lambda c: (c.list_folders(), _namespaces(c), c.welcome)
    )
    folders = []
    for raw_attributes, separator, raw_name in listed:
        attributes = {atom_text(attribute).lower() for attribute in raw_attributes}
        if attributes & _NO_MAIL:
            continue
        id = atom_text(raw_name)
        folder = describe_folder(_name(id, separator), id, config, attributes)
        if id.upper() != "INBOX" and not folder.label:
            if folder.role is Role.INBOX:  # an old account's, say
                folder = folder._replace(role=Role.GOOD, special_use="")
            if not namespaces[max(filter(id.startswith, namespaces), key=len)]:
                folder = folder._replace(role=Role.SKIPPED, special_use="shared")
            elif attributes & _VIEWS:
                folder = folder._replace(role=Role.SKIPPED, special_use="view")
            elif (
                b"Exchange" in greeting
                and not folder.special_use
                and _holds_stubs(connection, folder)
            ):
                folder = folder._replace(role=Role.SKIPPED, special_use="items")
        folders.append(folder)
    return folders


def make_folder(client: Client, name: str, config: AccountConfig) -> Folder:
    separator = client.list_folders("", "INBOX")[0][1]
    own = [prefix for prefix, is_own in _namespaces(client).items() if is_own]
    id = atom_text(imap_utf7.encode(name.replace("/", atom_text(separator or "/"))))
    id = own[0] + id.removeprefix(own[0])
    if not client.folder_exists(id):
        client.create_folder(id)
        client.subscribe_folder(id)
    return describe_folder(_name(id, separator), id, config)


def _namespaces(client: Client) -> dict[str, bool]:
    """Whether the folders with each prefix are the user's own. The first is for new folders."""
    namespaces: dict[str, bool] = {}
    if client.has_capability("NAMESPACE"):
        for is_own, group in zip((True, False, False), client.namespace()):
            for prefix, _ in group or ():
                namespaces.setdefault(atom_text(prefix), is_own)
    namespaces.setdefault("", True)
    return namespaces if any(namespaces.values()) else namespaces | {"": True}


def _holds_stubs(connection: Connection, folder: Folder) -> bool:
    """Exchange marks its calendar, contacts and tasks in no way, so a few are read each day."""

    def sample(client: Client) -> bool:
        if not (mails := open_folder(client, folder.id).mails):
            return False
        numbers = ",".join(map(str, range(mails, 0, -1 - mails // _SAMPLED_MAILS)))
        heads = download_headers(client, client.search(numbers))
        return bool(heads) and all(map(is_stub, heads.values()))

    sampled_at, holds_stubs = connection.notes.read(subject := f"stubs in {folder.id}")
    if time.time() - sampled_at >= DAY:
        with suppress(Declined, Dropped):
            holds_stubs = connection.ask(f"show what {folder.name} holds", sample)
            connection.notes.write(subject, holds_stubs)
    return bool(holds_stubs)


def _name(id: str, separator: bytes | None) -> str:
    with suppress(ValueError):
        id = imap_utf7.decode(id.encode("ascii")) if id.isascii() else id.encode("latin-1").decode()
    return id.replace(atom_text(separator or "/"), "/")
