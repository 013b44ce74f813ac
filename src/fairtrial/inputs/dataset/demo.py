"""The table of `fairtrial demo`, which ships with scikit-learn."""

from typing import Any

DEMO_TARGET = "diagnosis"


def demo_table() -> Any:
    from sklearn.datasets import load_breast_cancer

    data = load_breast_cancer(as_frame=True)
    table = data.data.assign(**{DEMO_TARGET: data.target_names[data.target]})
    table.attrs["name"] = "Wisconsin breast cancer"
    return table
