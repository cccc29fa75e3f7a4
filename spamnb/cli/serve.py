"""`spamnb serve`."""

import os
import re
from importlib import import_module

import click

from spamnb.cli import common
from spamnb.cli.common import PATH, examples, tell
from spamnb.config import model_path
from spamnb.errors import SpamnbError
from spamnb.parallel import cores
from spamnb.scoring.judge import Options
from spamnb.senders.domains import registered_domain
from spamnb.spamd.server import serve, tcp_listener, unix_listener
from spamnb.spamd.service import Models, Service


@click.command(
    "serve",
    epilog=examples("spamnb serve &", "spamc -U ~/.local/share/spamnb/spamd.sock < mail.eml"),
)
@click.option(
    "--socket", "path", type=PATH, metavar="PATH", help="Default: spamd.sock beside the model."
)
@click.option(
    "--socket-mode",
    type=click.Choice(["600", "660"]),
    default="600",
    help="660 admits the server's group, as any user. Default: 600.",
)
@click.option("--listen", metavar="HOST:PORT", help="Use TCP, which has no authentication.")
@click.option("--allow-tell", is_flag=True, help="Let TCP clients train the models.")
@click.option(
    "--models",
    type=PATH,
    metavar="DIR",
    help="Give each user the model DIR/USER.joblib; --model serves those without.",
)
@common.threshold_option
@common.jobs_option
@common.model_option
def serve_command(
    path: str | None,
    socket_mode: str,
    listen: str | None,
    allow_tell: bool,
    models: str | None,
    threshold: float | None,
    jobs: int | None,
    model: str | None,
) -> None:
    """Answer spamc, spamass-milter and Exim, in place of spamd.

    It gives the verdict that `filter` gives, on a scale where 5.0 is spam, and sees a
    retrained model at once. SIGTERM stops it once its requests are answered.
    """
    address = re.fullmatch(r"\[?(.+?)\]?:([0-9]{1,5})", listen or "")
    if listen is not None and (path or not address or int(address[2]) > 65535):
        raise click.UsageError("give --socket PATH, or --listen HOST:PORT such as 127.0.0.1:783")
    if models is not None and not os.path.isdir(models):
        raise SpamnbError(f"no such folder: {models}; create it first")
    site = model_path(model)
    served = Models(site, models, common.checked(Options(threshold=threshold)))
    # What is loaded here is shared by all workers, and by the children that they fork for TELLs.
    import_module("spamnb.store.compaction")
    registered_domain("warm.up.example")
    if models is None or os.path.exists(site):
        served.classifier_for("").classify("Subject: warm up\n\n<html>Café&shy;".encode())

    path = path or os.path.join(os.path.dirname(site), "spamd.sock")
    mode = int(socket_mode, 8)
    opened = tcp_listener(address[1], int(address[2])) if address else unix_listener(path, mode)
    with opened as listener:
        tell(f"Listening on {listen or path}.")
        serve(listener, Service(served, may_tell=allow_tell or not address), jobs or cores())
