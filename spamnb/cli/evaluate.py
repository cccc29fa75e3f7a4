"""`spamnb evaluate`."""

from collections import Counter
from importlib.util import find_spec
from typing import Any

import click

from spamnb.cli import common
from spamnb.cli.common import PATH, examples, warn
from spamnb.config import model_path, read_accounts, read_config
from spamnb.errors import SpamnbError
from spamnb.features.language import DEFAULT_LANGUAGE
from spamnb.report.evaluation import evaluation_text
from spamnb.report.jsonline import to_json
from spamnb.scoring.judge import Options

_WHAT_TO_GIVE = "give an ACCOUNT or CORPUS, or --ham and --spam, or else --index"


@click.command(
    "evaluate",
    cls=common.SourcesCommand,
    epilog=examples(
        "spamnb evaluate ~/Maildir --plot curves.png",
        "spamnb evaluate corpus/ --scoring weighted --alpha 0.1 --alpha 1",
    ),
)
@common.source_options
@click.option("--index", type=PATH, metavar="FILE", help="Lines of `ham|spam path`, oldest first.")
@click.option(
    "--method",
    type=click.Choice(["time", "kfold", "online"]),
    help="time (the default) tests on the newest third; online classifies, then learns.",
)
@click.option("--folds", type=click.IntRange(min=2), metavar="K", help="Implies kfold (5).")
@click.option(
    "--scoring",
    type=click.Choice(["weighted", "textbook"]),
    multiple=True,
    help="Default: weighted. Repeats, to compare.",
)
@click.option(
    "--alpha",
    type=click.FloatRange(min=0),
    multiple=True,
    metavar="A",
    help="A textbook scorer with this smoothing. Repeats.",
)
@common.prior_option
@common.measurements_option
@common.threshold_option
@click.option("--plot", type=PATH, metavar="FILE", help="Draw the curves; needs the plot extra.")
@common.format_option
@common.language_option
@common.jobs_option
@common.model_option
def evaluate_command(
    corpus: str | None,
    ham: tuple[str, ...],
    spam: tuple[str, ...],
    others: tuple[str, ...],
    password_command: str | None,
    token_command: str | None,
    index: str | None,
    method: str | None,
    folds: int | None,
    scoring: tuple[str, ...],
    alpha: tuple[float, ...],
    plot: str | None,
    format_: str,
    language: str | None,
    jobs: int | None,
    model: str | None,
    **shared: Any,
) -> None:
    """Measure the filter on labelled mail.

    It also lists the mails that are probably misfiled. Your own model is left alone, and only tells
    which mail `sort` has moved and which you have corrected.
    """
    from spamnb.evaluation.metrics import measure
    from spamnb.evaluation.misfiled import find_misfiled
    from spamnb.evaluation.samples import read_index, samples_of
    from spamnb.evaluation.trials import learning_steps, run_trials
    from spamnb.learning.labelled import labelled_mail
    from spamnb.learning.reader import Hooks
    from spamnb.mailboxes.named import open_named

    sources = common.class_sources(ham, spam, others)
    if index is None and corpus is None and not sources:
        corpus = _only_account()
    if index is not None and (corpus is not None or sources):
        raise click.UsageError(_WHAT_TO_GIVE)
    if folds and method not in (None, "kfold"):
        raise click.UsageError("--folds goes with --method kfold")
    shared["threshold"] = shared["threshold"] or read_config().threshold
    scorers = _scorers(scoring, alpha, Options(**shared))
    if plot:
        _check_plot(plot)

    reading = model_path(model), language or DEFAULT_LANGUAGE, Hooks(warn, jobs=jobs)
    if index:
        samples = samples_of(labelled_mail([], [*read_index(index)], *reading), is_in_order=True)
    else:
        with open_named(corpus, sources, password_command, token_command) as (folders, singles):
            samples = samples_of(labelled_mail(folders, singles, *reading), is_in_order=False)
    method = method or ("kfold" if folds else "time")
    outcomes = run_trials(samples, scorers, method, folds or 5, jobs)
    classes = dict(sorted(Counter(sample.entry.label for sample in samples).items()))
    report = {
        "method": method,
        "classes": classes,
        "results": [{"scorer": name, **measure(outcomes[name], [*classes])} for name in scorers],
        "misfiled": find_misfiled(samples, jobs),
    }
    print(to_json(report) if format_ == "json" else evaluation_text(report))
    if plot:
        from spamnb.report.plots import plot_evaluation

        plot_evaluation(plot, outcomes, [*learning_steps(samples, scorers, jobs)], classes)


def _check_plot(path: str) -> None:
    """Before the long work, and not after it."""
    if find_spec("matplotlib") is None:
        raise SpamnbError('--plot needs matplotlib; install spamnb with it, as ".[plot]"')
    from spamnb.report.plots import check_plot_name

    check_plot_name(path)


def _only_account() -> str:
    names = [account.name for account in read_accounts()]
    if len(names) > 1:
        raise click.UsageError(f"say which account to measure: {' or '.join(names)}")
    if not names:
        raise click.UsageError(_WHAT_TO_GIVE)
    return names[0]


def _scorers(
    scoring: tuple[str, ...], alphas: tuple[float, ...], shared: Options
) -> dict[str, Options]:
    scorers = {}
    if "weighted" in scoring or not (scoring or alphas):
        scorers["weighted"] = shared
    for alpha in alphas or ((1.0,) if "textbook" in scoring else ()):
        scorers[f"textbook, alpha {alpha:g}"] = shared._replace(alpha=alpha)
    return {name: common.checked(options) for name, options in scorers.items()}
