"""A classifier that had to be fitted on the classes 0 to k - 1, and that answers in the user's labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fairtrial.core.arrays import Values
from fairtrial.experiment.fitting.anatomy import can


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
