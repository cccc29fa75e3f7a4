"""An evaluation's figures as text."""

from typing import Any

from spamnb.report.cells import cell, printable, table

_METHODS = {
    "time": "trained on the oldest two thirds of each class and tested on the rest",
    "kfold": "each mail tested by a model of the other folds",
    "online": "each mail classified, then learned",
}


def evaluation_text(report: dict[str, Any]) -> str:
    classes = ", ".join(f"{mails} {label}" for label, mails in report["classes"].items())
    lines = [f"{classes};", _METHODS[report["method"]]]
    for result in report["results"]:
        lines += ["", f"== {result['scorer']} ==", "", *_result(result)]
    if report["misfiled"]:
        lines += ["", "== probably misfiled =="]
    for mail in report["misfiled"]:
        lines += [
            printable(mail["source"]),
            f"  filed as {mail['filed_as']}, looks like {mail['looks_like']}: "
            + cell(mail["subject"], 44).rstrip(),
        ]
    return "\n".join(lines)


def _result(result: dict[str, Any]) -> list[str]:
    confusion = result["confusion"]
    verdicts = [*next(iter(confusion.values()))]
    rows = [[label, *map(str, row.values())] for label, row in confusion.items()]
    lines = table([["class \\ verdict", *verdicts], *rows])

    measures = [["labels right", f"{result['accuracy']:.2%}"]]
    if result["ham_lost"]:
        measures += [
            ["ham lost", _share(result["ham_lost"])],
            ["spam missed", _share(result["spam_missed"])],
            ["1-ROCA%", f"{result['one_minus_roca_percent']:.3f}"],
            ["spam missed at 0.1% ham lost", f"{result['spam_missed_at_0.1_percent']:.2%}"],
        ]
    measures.append(["Brier score", f"{result['brier']:.4f}"])
    bands = [
        [b["label"], f"{b['from']:g} to {b['to']:g}", str(b["mails"])]
        + [f"{b[key]:.2%}" for key in ("stated", "right")]
        for b in result["calibration"]
    ]
    calibration = table([["calibration", "probability", "mails", "stated", "right"], *bands], 2)
    return [*lines, "", *table(measures, left=2), "", *calibration]


def _share(share: dict[str, Any]) -> str:
    low, high = share["interval"]
    return f"{share['count']} of {share['of']}, {share['rate']:.2%} (95%: {low:.2%} to {high:.2%})"
