"""A learner fitted to a table's shape: its columns, its estimator and the settings to choose among."""

import dataclasses
import inspect
import math
import numbers
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from fairtrial.core.dataset import Dataset
from fairtrial.core.errors import InputError, choose
from fairtrial.core.json_values import plain
from fairtrial.core.judging import check_whole
from fairtrial.core.learner_spec import Grid, LearnerSpec, Tuned
from fairtrial.core.limits import check_limit
from fairtrial.core.results.facts import LearnerFacts, Shortcut
from fairtrial.core.user_code import OBJECT_NAME, import_object
from fairtrial.core.wording import described
from fairtrial.experiment.features.encoding import Encoder
from fairtrial.experiment.features.input_form import Form, LearnerInput, input_for
from fairtrial.experiment.learners.builtin import (
    ABOUT_COLUMNS,
    CLASSIFIERS_ONLY,
    MOST_CODES,
    RECIPES,
    TAKE_CODES,
    Problem,
    Recipe,
    Settings,
    with_terms,
)
from fairtrial.experiment.sklearn_internals import check_parameters

_ABOUT_THE_BAG = frozenset({"bootstrap", "max_samples", "class_weight", "oob_score", "random_state", "warm_start"})
_FEWEST_TREES = 50
"""About a third of the trees leave out any one row."""


@dataclass(frozen=True)
class Learner:
    name: str
    input: LearnerInput
    recipe: Recipe
    fixed: Settings
    candidates: tuple[Settings, ...] = ({},)
    builtin: str | None = None
    rule: Callable[[Any], Any] | None = None
    """A plain function that learns nothing."""

    @property
    def is_tuned(self) -> bool:
        return len(self.candidates) > 1

    @property
    def is_constant(self) -> bool:
        """It predicts one value for all rows."""
        from sklearn.dummy import DummyClassifier, DummyRegressor

        return isinstance(self.recipe.estimator, DummyClassifier | DummyRegressor)

    def shortcut(self, dataset: Dataset) -> Shortcut | None:
        """Its recipe's, unless the user has set what that would touch, or the rows rule it out."""
        recipe = self.recipe
        if recipe.shortcut is None or not self.is_tuned:
            return None
        ((setting, values),) = recipe.grid.items()
        if {candidate.get(setting) for candidate in self.candidates} != set(values):
            return None
        named = {*self.fixed, *(key for candidate in self.candidates for key in candidate)} - {setting}
        if recipe.shortcut == "early-stopping":
            return None if named & {"early_stopping", "n_iter_no_change", "tol"} else recipe.shortcut
        # The rows that a tree left out share groups and times with those that it drew.
        layout = dataset.layout
        independent = layout.groups is None and layout.times is None and layout.dev is None
        trees = self.fixed.get("trees", _FEWEST_TREES)
        one_forest = named == set(self.fixed) and not named & _ABOUT_THE_BAG and trees >= _FEWEST_TREES
        return recipe.shortcut if independent and one_forest and self.name not in dataset.extras else None

    def parameters(self, candidate: Settings, rows: int) -> Settings:
        return self.recipe.parameters(self.fixed | candidate, rows)

    def feasible(self, rows: int) -> list[Settings]:
        """The candidates for so many rows. The built-in k-NN cannot ask for more neighbours than there are."""
        fitting = [settings for settings in self.candidates if self.builtin != "knn" or settings.get("k", 1) <= rows]
        return fitting or list(self.candidates)

    def description(self, dataset: Dataset) -> LearnerFacts:
        """How it was set up, as plain values for the result."""
        grid: dict[str, list[Any]] = {}
        for settings in plain(self.candidates):
            for key, value in settings.items():
                if value not in grid.setdefault(key, []):
                    grid[key].append(value)
        picks_columns = self.input.columns not in (dataset.features, ())
        found = {
            "use": self.builtin or ("function" if self.rule else type(self.recipe.estimator).__name__),
            "input": self.input.form,
            "settings": plain(self.fixed),
            "grid": grid,
            "shortcut": self.shortcut(dataset),
            "columns": list(self.input.columns) if picks_columns else None,
            "extra_rows": len(dataset.extras.get(self.name, ())),
        }
        return cast(LearnerFacts, {key: value for key, value in found.items() if value})


def resolve(spec: LearnerSpec, dataset: Dataset) -> Learner:
    """Everything that can be wrong with a learner before it is fitted is found here."""
    columns = _columns(spec, dataset)
    use, grid = spec.use, spec.grid
    if isinstance(use, str) and not OBJECT_NAME.fullmatch(use):
        return _builtin(spec, choose(use, RECIPES, "There is no learner"), columns, dataset)
    use = _instance(import_object(use, spec.folder) if isinstance(use, str) else use, spec.name)
    if isinstance(use, Tuned):
        if grid is None:
            grid = use.grid
        use = use.estimator
    _require_columns(spec, columns, dataset)
    # A stack whose final estimator is left to the default has no predict until it is fitted.
    if hasattr(use, "fit") and (hasattr(use, "predict") or hasattr(use, "final_estimator")):
        _check_estimator(spec.name, use, dataset)
        learner_input = input_for(use, dataset.inputs, columns, spec.prepare)
        return _checked(Learner(spec.name, learner_input, Recipe(use), spec.settings, _candidates(grid, spec.name)))
    if not callable(use):
        raise InputError(
            f'Learner "{spec.name}" is a {type(use).__name__}. Give a built-in name, an estimator with fit '
            "and predict, or a function from rows to predictions."
        )
    if grid or spec.settings or spec.extra is not None or spec.prepare:
        raise InputError(
            f'Learner "{spec.name}" is a function that learns nothing. Remove its grid, settings, extra or prepare.'
        )
    return Learner(spec.name, LearnerInput("raw", columns), Recipe(None), {}, rule=use)


def only_varying(learner: Learner, grid: Mapping[str, Sequence[Any]], rows: int) -> Learner:
    """For a sweep: settings that a built-in would also tune stay at the middle of their grid."""
    if learner.rule:
        raise InputError(f'Learner "{learner.name}" is a plain function and has no settings. Sweep an estimator.')
    varied = _known_settings(dict.fromkeys(grid, 2), learner.recipe, learner.name) if learner.builtin else grid
    held = {
        key: values[len(values) // 2]
        for key, values in learner.recipe.grid.items()
        if key not in {*varied, *learner.fixed}
    }
    candidates = tuple(
        {key: settings[key] for key in varied}
        for settings in learner.candidates
        if all(settings[key] == held[key] for key in held)
    )
    if learner.builtin == "knn" and (most := max(settings.get("k", 1) for settings in candidates)) > rows:
        raise InputError(f"--vary k reaches {most}, but the plan trains on {rows} rows. Give smaller values.")
    return dataclasses.replace(learner, fixed=learner.fixed | held, candidates=candidates)


def _instance(use: Any, name: str) -> Any:
    """A class, or a function with no required argument, makes the estimator."""
    if not (inspect.isclass(use) or inspect.isfunction(use)):
        return use
    try:
        inspect.signature(use).bind()
    except TypeError:
        if not inspect.isclass(use):
            return use
    try:
        return use()
    except Exception as error:
        raise InputError(
            f'Learner "{name}" could not be made: {described(error)}. It must work with no arguments.'
        ) from error


def _columns(spec: LearnerSpec, dataset: Dataset) -> tuple[str, ...]:
    roles = {entry["column"]: entry["reason"] for entry in dataset.facts["dropped"]}
    roles[dataset.facts["target"]] = "target"

    def find(name: str) -> str:
        return choose(name, [*dataset.inputs.names, *roles], f'Learner "{spec.name}": {dataset.name} has no column')

    only, without = list(map(find, spec.only)), set(map(find, spec.without))
    for name in only:
        if name not in dataset.inputs.names or name in dataset.gold.values():
            raise InputError(
                f'Learner "{spec.name}" asks for "{name}", which is the {roles[name]} column and never a '
                "feature. Leave it out."
            )
    return tuple(name for name in dict.fromkeys(only or dataset.features) if name not in without)


def _require_columns(spec: LearnerSpec, columns: tuple[str, ...], dataset: Dataset) -> None:
    if not columns:
        dropped = [f'"{entry["column"]}" ({entry["reason"]})' for entry in dataset.facts["dropped"]]
        remedy = f"Left out were {', '.join(dropped)}; --keep COLUMN uses one." if dropped else "Give it at least one."
        raise InputError(f'Learner "{spec.name}" has no column of {dataset.name} to learn from. {remedy}')


def _check_estimator(name: str, estimator: Any, dataset: Dataset) -> None:
    try:
        kind = estimator.__sklearn_tags__().estimator_type
    except AttributeError:
        kind = None
    if kind == ("regressor" if dataset.task == "classification" else "classifier"):
        raise InputError(
            f'Learner "{name}" is a {kind}, but the task is {dataset.task}. Change the learner, or pass --task.'
        )


def _builtin(spec: LearnerSpec, kind: str, columns: tuple[str, ...], dataset: Dataset) -> Learner:
    if kind in CLASSIFIERS_ONLY and dataset.task != "classification":
        raise InputError(
            f"{kind} predicts classes, but the task is regression. Leave it out, or pass --task classification."
        )
    if kind == "baseline":
        columns = ()
    else:
        _require_columns(spec, columns, dataset)
    encoder = Encoder.of(dataset.inputs, columns)
    problem = Problem(dataset.task == "classification", encoder.sparse, encoder.width)
    recipe = RECIPES[kind](problem)

    fixed = _known_settings(spec.settings, recipe, spec.name)
    asked = [_known_settings(settings, recipe, spec.name) for settings in _candidates(spec.grid, spec.name)]
    named = {key for settings in (fixed, *asked) for key in settings}
    coded = kind in TAKE_CODES and _has_codes(encoder) and not named & ABOUT_COLUMNS
    problem = dataclasses.replace(
        problem,
        coded=len(encoder.categories) if coded else 0,
        two_classes=len(dataset.layout.class_names) == 2,
        named=frozenset(named),
    )
    recipe = RECIPES[kind](problem)
    # A setting that is fixed, or in the user's grid, is no longer tuned over the built-in values.
    usual = _candidates({key: values for key, values in recipe.grid.items() if key not in fixed | asked[0]}, spec.name)
    candidates = tuple(base | settings for settings in asked for base in usual)
    if "degree" in recipe.outer and any("degree" in fixed | settings for settings in candidates):
        recipe = with_terms(recipe, problem)
        for degree in {(fixed | settings).get("degree", 1) for settings in candidates}:
            check_whole(f'Learner "{spec.name}": degree', degree, 1)
            terms = math.comb(encoder.width + min(degree, 10**6), min(degree, encoder.width, 10**6))
            check_limit("terms", terms, f'Learner "{spec.name}", of degree {degree} in {encoder.width} columns,')
            if not problem.sparse:
                check_limit("bytes", terms * len(dataset.target), f'The table of terms of learner "{spec.name}"')
    form: Form = "coded" if coded else "scaled"
    return _checked(
        Learner(
            spec.name, LearnerInput("nothing" if kind == "baseline" else form, columns), recipe, fixed, candidates, kind
        )
    )


def _has_codes(encoder: Encoder) -> bool:
    return not encoder.sparse and 0 < max(map(len, encoder.categories.values()), default=0) <= MOST_CODES


def _known_settings(settings: Settings, recipe: Recipe, name: str) -> Settings:
    """By their short names. scikit-learn's own names work too, but for a penalty that we scale by the rows."""
    native = [key.removeprefix(recipe.prefix) for key in recipe.estimator.get_params() if key.startswith(recipe.prefix)]
    short = {parameter: alias for alias, parameter in recipe.aliases.items() if alias != "lambda"}
    allowed = [
        *recipe.aliases,
        *recipe.outer,
        *(key for key in native if key != recipe.aliases.get("lambda")),
    ]
    found = {}
    for key, value in settings.items():
        if key in native and key not in allowed:
            raise InputError(f'Learner "{name}" calls its penalty "lambda", not "{key}". Write lambda={value}.')
        key = choose(key, allowed, f'Learner "{name}" has no setting')
        if key == "lambda" and not (isinstance(value, numbers.Real) and 0 <= float(value) < math.inf):
            raise InputError(f'Learner "{name}": lambda is {value!r}. Give a number of 0 or more.')
        if key == "node":
            check_whole(f'Learner "{name}": node', value, 2)
        found[short.get(key, key)] = value
    return found


def _candidates(grid: Grid | None, name: str) -> tuple[Settings, ...]:
    from sklearn.model_selection import ParameterGrid

    if grid is None:
        return ({},)
    parts: Sequence[Any] = grid if isinstance(grid, list | tuple) else [grid]
    for part in parts:
        if not isinstance(part, Mapping):
            raise InputError(f'Learner "{name}": the grid is {part!r}. Map each setting to a list of values.')
        for key, values in part.items():
            if isinstance(values, str) or not isinstance(values, Sequence | np.ndarray) or not len(values):
                raise InputError(
                    f'Learner "{name}": the grid has {key} = {values!r}. Give a list of one value or more.'
                )
    check_limit("grid", sum(math.prod(map(len, part.values())) for part in parts), f'The grid of learner "{name}"')
    return tuple(ParameterGrid(grid)) or ({},)


def _checked(learner: Learner) -> Learner:
    from sklearn.base import clone

    estimator = learner.recipe.estimator
    place = f'Learner "{learner.name}"'
    for candidate in learner.candidates:
        if not (parameters := learner.parameters(candidate, 100)):
            continue
        if not hasattr(estimator, "set_params"):
            raise InputError(f"{place} has settings but no set_params. Derive it from sklearn.base.BaseEstimator.")
        try:
            model = clone(estimator).set_params(**clone(parameters, safe=False))
        except (ValueError, AttributeError, TypeError, RuntimeError) as error:
            for key in parameters:
                choose(key, estimator.get_params(), f"{place} has no setting")
            raise InputError(f"{place} cannot take {parameters}: {described(error)}") from error
        try:
            check_parameters(model)
        except ValueError as error:
            raise InputError(f"{place} has a setting out of range. {error}") from error
    return learner
