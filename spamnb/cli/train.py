"""`spamnb train` and `spamnb forget`."""

from typing import Any

import click

from spamnb import api
from spamnb.cli import common
from spamnb.cli.common import PATH, examples, tell, warn
from spamnb.config import model_path
from spamnb.errors import SpamnbError
from spamnb.features.vocabulary import read_vocabulary
from spamnb.learning.summary import Summary
from spamnb.mailboxes.message import STDIN, check_source
from spamnb.mailboxes.reading import read
from spamnb.mailboxes.sources import list_source
from spamnb.report.cells import printable
from spamnb.report.folders import folder_table


@click.command(
    "train",
    cls=common.SourcesCommand,
    epilog=examples(
        "spamnb train ~/Maildir --dry-run",
        "spamnb train imaps://ann@example.com --password-command 'pass mail'",
        "spamnb train --ham ~/mail/inbox --spam ~/mail/junk",
        "spamnb train --spam < missed.eml",
        "spamnb train --spam - --attached < forwarded.eml",
    ),
)
@common.source_options
@click.option("--vocabulary", type=PATH, metavar="FILE", help="Limit the words to this V.")
@common.language_option
@click.option(
    "--keep",
    type=click.IntRange(min=0),
    metavar="N",
    help="From now on keep the newest N mails of each class; 0 keeps all.",
)
@click.option("--attached", is_flag=True, help="Learn the mails attached to those given.")
@click.option("--fresh", is_flag=True, help="Start over, and keep the old model as FILE.bak.")
@click.option("--dry-run", is_flag=True, help="List each folder with its role, and write nothing.")
@common.jobs_option
@common.model_option
def train_command(
    corpus: str | None,
    ham: tuple[str, ...],
    spam: tuple[str, ...],
    others: tuple[str, ...],
    vocabulary: str | None,
    attached: bool,
    dry_run: bool,
    model: str | None,
    **options: Any,
) -> None:
    """Learn from mail, adding to the model.

    ACCOUNT is a Maildir, a tree with an inbox in it, a Takeout mbox, an IMAP URL or a name from
    the config file. Its junk folder is spam, and its good folders are ham. In its place may stand
    a CORPUS: a folder with a folder or mbox for each class. The default is every account of the
    config file.

    A known mail is skipped, and one that changed class is moved. A mail given by itself is a
    correction, which holds until the mail is seen to move.
    """
    sources = common.class_sources(ham, spam, others)
    if attached and (corpus or not sources):
        raise click.UsageError("--attached goes with --ham, --spam or --class, and no ACCOUNT")
    corpora = [corpus] if corpus or sources else _configured_accounts(options)
    options["vocabulary"] = read_vocabulary(vocabulary).entries if vocabulary else None
    for given in corpora:
        with common.progress_bar("Reading mail") as advance:
            mails = _attached(sources) if attached else sources
            summary = api.train(
                given, mails, model=model, dry_run=dry_run, warn=warn, progress=advance, **options
            )
        options["fresh"] = False  # the other accounts add to the first one's model
        if dry_run or common.on_terminal():
            _tell_run(summary, model, dry_run, with_folders=bool(given) or dry_run)
    # Someone who trains on an account relies on the filter. A CORPUS may be an exercise.
    is_account = any(folder.role == "inbox" for folder in summary.folders)
    if is_account and not (dry_run or summary.notices):
        _tell_problems(model_path(model))


def _configured_accounts(options: dict[str, Any]) -> list[str | None]:
    from spamnb.mailboxes.accounts import account_configs  # a correction has to be quick

    configs = account_configs((), options["password_command"], options["token_command"])
    if not configs:
        raise click.UsageError("give an ACCOUNT or CORPUS, or --ham and --spam")
    return [config.name for config in configs]


def _tell_problems(path: str) -> None:
    from spamnb.sorting.accounts import read_model  # a correction needs neither
    from spamnb.sorting.problems import problems_to_tell

    draft = read_model(path, may_lack=True)
    for problem in problems_to_tell(path, draft, common.on_terminal(), True, fewest_to_wait=1):
        warn(problem)


def _attached(sources: list[tuple[str, str]]) -> list[tuple[str, bytes]]:
    from spamnb.mail.attached import attached_mails

    found = []
    for label, source in sources:
        check_source(source)
        mails = [raw for one in list_source(source) for raw in attached_mails(read(one).raw)]
        if not mails:
            name = "the mail on stdin" if source == STDIN else source
            raise SpamnbError(f"{name} has no mail attached; forward it as an attachment")
        found += [(label, raw) for raw in mails]
    return found


def _tell_run(summary: Summary, model: str | None, dry_run: bool, with_folders: bool) -> None:
    if summary.folders and with_folders:
        print(*folder_table(summary.folders), "", sep="\n")
    print(printable(what_is_learned(summary, dry_run)))
    for line in _other_fates(summary):
        print(line)
    if not summary.is_complete:
        print("  A dry run downloads only the newest mail.")
    if not dry_run:
        _tell_state(summary, model)


def _other_fates(summary: Summary) -> list[str]:
    fates = (
        (summary.moved, "moved to another class"),
        (summary.forgotten, "taken out, as they were no good mail after all"),
        (summary.known, "known already"),
        (summary.held, "left as you corrected them"),
        (summary.own_verdicts, "left out, as they lie where the filter put them"),
        (summary.waiting, "left out until you have evidently kept them"),
        (summary.skipped, "skipped"),
        (summary.dropped, "dropped as the oldest"),
    )
    return [f"  {mails} {fate}" for mails, fate in fates if mails]


@click.command("forget", epilog=examples("spamnb forget - < mail.eml"))
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True, type=PATH)
@common.model_option
def forget_command(sources: tuple[str, ...], model: str | None) -> None:
    """Take mails out of the model, exactly.

    A mail given by itself stays forgotten until it is seen to move, or is trained by itself.
    """
    summary = api.forget(sources, model=model, warn=warn)
    tell(f"Forgot {summary.forgotten}; the model did not hold {summary.skipped}.")
    _tell_state(summary, model)


def _tell_state(summary: Summary, model: str | None) -> None:
    tell(f"The model {model_path(model)} holds {by_class(summary.classes) or 'no mail'}.")
    if len(summary.classes) == 1:
        tell("Every verdict is unsure until it has seen a second class.")
    if summary.needs_own_ham:
        tell("Its mail is other people's, from 2002, and so only good for study.")
        tell("For your own mail, start over: spamnb train --fresh ~/Maildir")


def what_is_learned(summary: Summary, dry_run: bool) -> str:
    verb = "Would learn" if dry_run else "Learned"
    return f"{verb} {by_class(summary.learned) or 'nothing new'}."


def by_class(mails: dict[str, int]) -> str:
    return ", ".join(f"{count} {label}" for label, count in sorted(mails.items()))
