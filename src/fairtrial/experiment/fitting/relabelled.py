"""A classifier that had to be fitted on the classes 0 to k - 1, and that answers in the user's labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fairtrial.core.arrays import Values
from fairtrial.core.errors import LearnerError
from fairtrial.core.wording import listing
from fairtrial.experiment.fitting.anatomy import can, components, is_search
from fairtrial.metrics.scorers import on_codes


@dataclass(eq=False)
class Relabelled:
    model: Any
    classes_: Values

    def predict(self, rows: Any) -> Any:
        return self.classes_[np.asarray(self.model.predict(rows)).astype(np.intp)]

    def __getattr__(self, name: str) -> Any:
        """Beliefs need no relabelling, since the codes are in the order of the labels."""
        if name in ("predict_proba", "decision_function") and can(self.model, name):
            return getattr(self.model, name)
        raise AttributeError(name)


def score_on_codes(model: Any, labels: list[Any]) -> None:
    """A search inside the model will see the codes, so its scorers must name those in place of the labels."""
    from sklearn.metrics import get_scorer

    def changed(scoring: Any) -> Any:
        if isinstance(scoring, dict):
            return {name: changed(one) for name, one in scoring.items()}
        if isinstance(scoring, list | tuple | set):
            return {name: changed(name) for name in scoring}
        if (scorer := on_codes(get_scorer(scoring), labels)) is None:
            raise LearnerError(
                "XGBoost needs the classes as 0, 1 and so on, and the search's own scoring function would get those "
                f"in place of {listing(labels, 4)}. Number the classes from 0, or use fairtrial.Tuned"
            )
        return scorer

    if labels != list(range(len(labels))):
        for search in filter(is_search, list(components(model))):
            if search.scoring is not None:
                search.set_params(scoring=changed(search.scoring))
