"""Where the model is, and the settings that the user has made once for all recipes."""

import os
import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeGuard

from spamnb.errors import SpamnbError
from spamnb.mail.addresses import normalised_host

if TYPE_CHECKING:
    from spamnb.scoring.judge import Options

ENTRY_FORMS = '"ann@example.com" or "@example.com"'
_MODEL_IN_DATA_FOLDER = "spamnb/model.joblib"


class AccountConfig(NamedTuple):
    """An [accounts.NAME] table, or what stands in for one when a path or URL is given."""

    name: str
    location: str
    """A path or an IMAP URL."""
    password_command: str | None = None
    token_command: str | None = None
    junk: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()
    classes: tuple[tuple[str, str], ...] = ()
    """Pairs of a class and its folder."""
    unsure: str | None = None
    """The folder for new mail that is probably spam, but under the cut."""
    typed_password: str = ""
    """What `setup` has asked for, until it has proved right and is stored."""

    @property
    def key(self) -> str:
        """The same however the account is named, for records that outlast a run."""
        if is_url(self.location):
            return self.location.rstrip("/")
        return os.path.realpath(self.location)


class Config(NamedTuple):
    model: str | None = None
    threshold: float | None = None
    scoring: Literal["weighted", "textbook"] | None = None
    allow: tuple[str, ...] = ()
    """Addresses, and domains with an @ before them, in small letters."""
    block: tuple[str, ...] = ()
    accounts: object = None
    """As the file has them. `read_accounts` checks them, so that no slip there stops a delivery."""

    def completed(self, options: "Options") -> "Options":
        """The options, with these settings where they leave a choice open."""
        scoring = options.scoring or (self.scoring if options.alpha is None else None)
        threshold = self.threshold if options.threshold is None else options.threshold
        return options._replace(scoring=scoring, threshold=threshold)


def is_url(location: str) -> bool:
    return location.lower().startswith(("imap://", "imaps://"))


def config_path() -> str:
    # Not under $XDG_CONFIG_HOME: procmail, Sieve and cron do not pass that on.
    return os.path.expanduser("~/.config/spamnb/config.toml")


def read_config() -> Config:
    path = config_path()
    if not os.path.exists(path):
        return Config()
    values = _read_toml(path)
    if unknown := [key for key in values if key not in Config._fields]:
        known = "only model, threshold, scoring, allow, block and [accounts.NAME] exist"
        raise SpamnbError(f"{path} sets {unknown[0]!r}; {known}")
    model, threshold, scoring, allow, block, accounts = Config(**values)
    if not (model is None or model == "" or _is_text(model)):
        raise SpamnbError(f"{path}: model must be a path in quotes")
    if threshold is not None and not (type(threshold) in (float, int) and 0.5 <= threshold <= 1):
        raise SpamnbError(f"{path}: threshold must be a number from 0.5 to 1")
    if scoring not in (None, "weighted", "textbook"):
        raise SpamnbError(f'{path}: scoring must be "weighted" or "textbook"')
    # A line that is added at the end of the file joins the last table, and would allow nobody.
    tables = accounts.values() if isinstance(accounts, dict) else ()
    if any(isinstance(table, dict) and "allow" in table for table in tables):
        raise SpamnbError(f"{path}: allow must stand above the first [accounts.NAME]")
    lists = _entries("allow", allow), _entries("block", block)
    return Config(model and _from_config_folder(model), threshold, scoring, *lists, accounts)


def _read_toml(path: str) -> dict[str, Any]:
    import tomllib

    try:
        with open(path, encoding="utf-8-sig") as file:
            return tomllib.loads(file.read())
    except RecursionError:
        raise SpamnbError(f"cannot read {path}: its brackets nest too deeply; mend it") from None
    except (ValueError, OSError) as error:
        raise SpamnbError(f"cannot read {path}: {error}; mend or remove it") from None


def _is_text(value: object) -> TypeGuard[str]:
    """No path, command or folder can hold a NUL."""
    return isinstance(value, str) and value != "" and "\0" not in value


def _entries(key: str, value: object) -> tuple[str, ...]:
    written = value if isinstance(value, list | tuple) else [value]
    for entry in written:
        if not list_entry(entry):
            shown = repr(entry) if isinstance(entry, str) else "something that is not in quotes"
            raise SpamnbError(f"{config_path()}: {key} holds {shown}; write {ENTRY_FORMS}")
    return tuple(map(list_entry, written))


def list_entry(written: object) -> str:
    """An entry of `allow` or `block` in the spelling that is compared. Empty if it is malformed."""
    form = r"[^@\s<>*,\0]*@[\w-]+(\.[\w-]+)*\.?"
    if not (isinstance(written, str) and re.fullmatch(form, written)):
        return ""
    local, _, host = written.rpartition("@")
    return f"{local.lower()}@{normalised_host(host)}"


def _from_config_folder(path: str) -> str:
    return os.path.join(os.path.dirname(config_path()), os.path.expanduser(path))


def read_accounts() -> list[AccountConfig]:
    tables = read_config().accounts or {}
    if not isinstance(tables, dict) or not all(isinstance(t, dict) for t in tables.values()):
        raise SpamnbError(f"{config_path()}: give each account a table, such as [accounts.home]")
    return [_account(name, table) for name, table in tables.items()]


def _account(name: str, table: dict[str, object]) -> AccountConfig:
    def fault(problem: str) -> SpamnbError:
        return SpamnbError(f"{config_path()}, [accounts.{name}]: {problem}")

    def text(key: str) -> str | None:
        value = table.get(key)
        if value is None or _is_text(value):
            return value
        raise fault(f"{key} must be text in quotes, with no NUL in it")

    def folders(key: str) -> tuple[str, ...]:
        value = table.get(key, [])
        names = value if isinstance(value, list) else [value]
        if all(map(_is_text, names)):
            return tuple(map(str, names))
        raise fault(f"{key} must be a folder's name in quotes, or a list of them")

    keys = "path, url, password_command, token_command, junk, skip, classes, unsure"
    if unknown := [key for key in table if key not in keys.split(", ")]:
        raise fault(f"there is no setting {unknown[0]!r}; choose from {keys}")
    path, url = text("path"), text("url")
    if (path is None) == (url is None):
        raise fault("set either path or url")
    if url and not is_url(url):
        raise fault("url must look like imaps://ann@imap.example.com")
    classes = table.get("classes", {})
    if not isinstance(classes, dict) or not all(map(_is_text, classes.values())):
        raise fault('classes must look like { receipts = "Receipts" }')
    return AccountConfig(
        name,
        url or _from_config_folder(path or ""),
        text("password_command"),
        text("token_command"),
        folders("junk"),
        folders("skip"),
        tuple(classes.items()),
        text("unsure"),
    )


def model_path(given: str | os.PathLike[str] | None = None) -> str:
    if chosen := given or os.environ.get("SPAMNB_MODEL") or read_config().model:
        return os.path.expanduser(chosen)
    usual, own = usual_model_path(), _xdg_model_path()
    if own is None:
        return usual
    # A shell's data folder is in the home, and shares the model that cron or a delivery made.
    # One outside the home is a script's, which sets it to keep its model apart.
    is_shells = own.startswith(os.path.expanduser("~/"))
    if is_shells and not os.path.exists(own) and os.path.isfile(usual):
        return own if os.path.islink(usual) else usual
    return own


def model_path_of_cron() -> str:
    """Deliveries and cron run without the shell's environment."""
    return read_config().model or usual_model_path()


def usual_model_path() -> str:
    """Where procmail, Sieve and cron look, since they do not pass $XDG_DATA_HOME on."""
    return os.path.expanduser(os.path.join("~/.local/share", _MODEL_IN_DATA_FOLDER))


def _xdg_model_path() -> str | None:
    data = os.environ.get("XDG_DATA_HOME", "")
    return os.path.join(data, _MODEL_IN_DATA_FOLDER) if os.path.isabs(data) else None


def link_usual_model(saved: str) -> None:
    """Let deliveries find a model that was saved under $XDG_DATA_HOME, unless they have one."""
    usual, own = usual_model_path(), _xdg_model_path()
    if own and os.path.realpath(own) == os.path.realpath(saved) and not os.path.exists(usual):
        with suppress(OSError):  # `status` says so if deliveries will not find it
            os.makedirs(os.path.dirname(usual), 0o700, exist_ok=True)
            if os.path.islink(usual):
                os.unlink(usual)
            os.symlink(own, usual)
