"""Where the model is, and the settings that the user has made once for all recipes."""

import os
from typing import NamedTuple

from spamnb.errors import SpamnbError


class Config(NamedTuple):
    model: str | None = None
    threshold: float | None = None


def config_path() -> str:
    # Not under $XDG_CONFIG_HOME: procmail, Sieve and cron do not pass that on.
    return os.path.expanduser("~/.config/spamnb/config.toml")


def read_config() -> Config:
    path = config_path()
    if not os.path.exists(path):
        return Config()
    import tomllib

    try:
        with open(path, encoding="utf-8-sig") as file:
            values = tomllib.loads(file.read())
    except (ValueError, OSError) as error:
        raise SpamnbError(f"cannot read {path}: {error}; mend or remove it") from None
    model, threshold = values.pop("model", None), values.pop("threshold", None)
    if values:
        raise SpamnbError(f"{path} sets {next(iter(values))!r}; only model and threshold exist")
    if not isinstance(model, str | None):
        raise SpamnbError(f"{path}: model must be a path in quotes")
    if threshold is not None and not (isinstance(threshold, float | int) and 0.5 <= threshold <= 1):
        raise SpamnbError(f"{path}: threshold must be a number from 0.5 to 1")
    return Config(
        model and os.path.join(os.path.dirname(path), os.path.expanduser(model)), threshold
    )


def model_path(given: str | os.PathLike[str] | None = None) -> str:
    if chosen := given or os.environ.get("SPAMNB_MODEL") or read_config().model:
        return os.path.expanduser(chosen)
    data = os.environ.get("XDG_DATA_HOME", "")
    data = data if os.path.isabs(data) else os.path.expanduser("~/.local/share")
    return os.path.join(data, "spamnb", "model.joblib")
