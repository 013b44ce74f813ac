"""What the tables of experiment trackers and tuning libraries declare about their own columns."""

import re
from pathlib import PurePath

from fairtrial.core.errors import InputError
from fairtrial.files.tables.nested_json import INNER_KEY, OUTER_KEY
from fairtrial.inputs.roles.account import UNUSED, Account
from fairtrial.inputs.roles.siblings import named_system
from fairtrial.metrics.score_names import way_of


def give_declared(account: Account, unit: str) -> None:
    """A role that a flag has given stands. `unit` is that of the items, or of the data sets."""
    columns = set(account.rows.columns)
    if {"Wall time", "Step", "Value"} <= columns:
        _of_tensorboard(account)
    elif {".metric", ".estimator"} <= columns:
        _of_tidymodels(account)
    elif {"learner_id", "resampling_id", "iteration"} <= columns:
        _of_mlr3(account)
    elif OUTER_KEY in columns:
        _of_nested_json(account, unit)
    elif "params" in columns and any(name.startswith("split0_test_") for name in columns):
        _of_a_search(account)


def _declare(account: Account, role: str, *columns: str) -> None:
    if not account.having(role):
        for column in [name for name in columns if name in (*account.free, *account.having("where"))]:
            account.give(column, role, "declared")


def _varying(account: Account, *columns: str) -> list[str]:
    return [name for name in columns if name in account.free and len(account.levels(name)) > 1]


def _of_nested_json(account: Account, unit: str) -> None:
    """The outer keys are the systems, unless they outnumber inner keys that could be systems too."""
    inner = account.levels(INNER_KEY) if INNER_KEY in account.free else []
    only_values = set(account.rows.columns) <= {OUTER_KEY, INNER_KEY, "value"}
    if only_values:
        _declare(account, "value", "value")
        if len(inner) == 1 or any(map(way_of, inner)):
            _declare(account, "metric", INNER_KEY)
            inner = []
    if not inner or len(account.levels(OUTER_KEY)) <= len(inner) or all(map(str.isdecimal, inner)):
        if named_system(account) is None:
            _declare(account, "system", OUTER_KEY)
        if OUTER_KEY in account.having("system") and inner and not only_values:
            _declare(account, unit, INNER_KEY)


def _of_tensorboard(account: Account) -> None:
    """The file holds one scalar, whose tag is at most in the file's name."""
    _declare(account, "step", "Step")
    _declare(account, "value", "Value")
    account.give("Wall time", UNUSED, "declared")
    tag = re.search("[-_]tag[-_](.+)", PurePath(account.name).stem)
    account.measure = tag[1] if tag else "scalar"


def _of_tidymodels(account: Account) -> None:
    """As collect_metrics writes it, with a row for each resample or with their mean."""
    _declare(account, "system", *_varying(account, "wflow_id", ".config"))
    _declare(account, "value", ".estimate", "mean")
    _declare(account, "metric", ".metric")


def _of_mlr3(account: Account) -> None:
    """As a benchmark's scores are written. An iteration is a split there, and no step of a training."""
    _declare(account, "system", "learner_id")
    _declare(account, "value", *(name for name in account.free if re.match(r"(classif|regr|surv)\.", name)))
    if all(name.endswith("cv") for name in account.levels("resampling_id")):
        _declare(account, "fold", *_varying(account, "iteration"))
    account.give("nr", UNUSED, "declared")


def _of_a_search(account: Account) -> None:
    """scikit-learn's cv_results_. Its candidates get the names that the fitted search gives them."""
    if "n_resources" in account.rows.columns:
        raise InputError(
            f"{account.name} is of a halving search, whose candidates had different amounts of data. Use GridSearchCV."
        )
    if account.having("system") or "params" not in account.free:
        return
    account.rewrite("params", [_candidate(str(settings)) for settings in account.cells("params").values])
    account.give("params", "system", "declared")


def _candidate(settings: str) -> str:
    plain = re.sub(r"np\.\w+\(([^()]*)\)", r"\1", settings.strip()[1:-1])
    return re.sub(r"(?:^|, )'(\w+)': ", r" \1=", plain).replace("'", "").strip() or "estimator"
