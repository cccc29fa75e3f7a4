"""The fit of an earlier release, which serves until the next run makes a new one."""

from collections.abc import Mapping
from typing import Any

from spamnb.scoring.fitted import Fit, unfitted

_OF_RELEASES_2_AND_3 = (10, 11)
_CUT_AS_SHARE_OF_TYPICAL_SPAM = 0.6


def from_earlier_fit(stored: Mapping[str, Any], mails: Mapping[str, int]) -> Fit:
    """Releases 2.0 and 3.0 scored on much the same scale as today's."""
    if stored["version"] not in _OF_RELEASES_2_AND_3:
        return unfitted(mails)
    kept = {name: value for name, value in stored.items() if name in Fit._fields}
    return Fit(**kept)._replace(typical_spam=stored["cut"] / _CUT_AS_SHARE_OF_TYPICAL_SPAM)
