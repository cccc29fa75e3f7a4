"""Which model serves a user, and the few that are kept open."""

import os
import re
from functools import lru_cache

from spamnb.bayes.judge import Options
from spamnb.classifier import Classifier
from spamnb.store.file import signature

MOST_OPEN = 16
# No slash and no leading dot, so that the file lies in the folder and is no one else's.
_USER = re.compile(r"\w[\w.@+=-]{0,199}", re.A)


class Models:
    def __init__(self, site: str, folder: str | None, options: Options) -> None:
        self.site, self._folder, self._options = site, folder, options
        self._opened = lru_cache(MOST_OPEN)(self._slot)

    def path_for(self, user: str) -> str | None:
        """Where the user's own model belongs, or None for a name that cannot have one."""
        if self._folder is None:
            return self.site
        return os.path.join(self._folder, f"{user}.joblib") if _USER.fullmatch(user) else None

    def classifier_for(self, user: str) -> Classifier:
        """The user's model as it is on disk now, or else the site's."""
        own = self.path_for(user)
        path = own if own and os.path.exists(own) else self.site
        current = signature(os.stat(path)) if os.path.exists(path) else None
        slot = self._opened(path)
        classifier = slot[0]
        if classifier is None or classifier.file.signature != current:
            classifier = slot[0] = Classifier(path, self._options)
        return classifier

    @staticmethod
    def _slot(path: str) -> list[Classifier | None]:
        return [None]
