"""What the tables of experiment trackers and tuning libraries declare about their own columns."""

import re
from pathlib import PurePath

from fairtrial.core.errors import InputError
from fairtrial.files.tables.nested_json import NEUTRAL_KEYS
from fairtrial.inputs.roles.account import UNUSED, Account


def give_declared(account: Account) -> None:
    """A role that a flag has given stands."""
    columns = set(account.rows.columns)
    if {"Wall time", "Step", "Value"} <= columns:
        _of_tensorboard(account)
    elif {".metric", ".estimator"} <= columns:
        _of_tidymodels(account)
    elif {"learner_id", "resampling_id", "iteration"} <= columns:
        _of_mlr3(account)
    elif columns == {*NEUTRAL_KEYS, "value"}:
        _declare(account, "value", "value")
    elif "params" in columns and any(name.startswith("split0_test_") for name in columns):
        _of_a_search(account)


def _declare(account: Account, role: str, *columns: str) -> None:
    if not account.having(role):
        for column in [name for name in columns if name in account.free]:
            account.give(column, role, "declared")


def _varying(account: Account, *columns: str) -> list[str]:
    return [name for name in columns if name in account.free and len(account.levels(name)) > 1]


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
