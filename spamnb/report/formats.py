"""One mail's decision, in each format of `classify` and `why`."""

import os
import sys
from collections.abc import Mapping
from typing import Any

from spamnb.bayes.decision import Decision
from spamnb.features.extract import Extractor
from spamnb.mail.mime import Mail

FORMATS = ("text", "json", "label", "verdict", "html")


def render(
    source: str,
    decision: Decision,
    mail: Mail | None,
    extractor: Extractor,
    format: str,
    top: int | None,
    facts: Mapping[str, Any] | None = None,
) -> str:
    """`facts` go into the JSON and the page. A page still needs `page.whole_page` around it."""
    if format == "label":
        return decision.label
    if format == "verdict":
        return decision.verdict
    if format == "json":
        from spamnb.report.jsonline import decision_json

        return decision_json(source, decision, top, facts)
    if format == "html":
        from spamnb.report.page import decision_html

        return decision_html(source, decision, mail, extractor, top, facts or {})
    from spamnb.report.text import decision_text

    return decision_text(decision, top, sys.stdout.isatty() and not os.environ.get("NO_COLOR"))
