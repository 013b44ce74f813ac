"""Optuna's studies inside a user's estimator, through which one split's fit could teach the next."""

from typing import Any

from fairtrial.experiment.fitting.anatomy import components, is_a


def with_own_studies(estimator: Any) -> Any:
    """A study in a database is the same for all copies, and any study holds trials that may have seen the test rows.

    An empty one in memory takes its place, which each fit then copies.
    """
    from sklearn.base import clone

    if not _studies(estimator):
        return estimator
    fresh = clone(estimator)
    for part, key, study in _studies(fresh):
        part.set_params(**{key: _emptied(study)})
    return fresh


def _studies(estimator: Any) -> list[tuple[Any, str, Any]]:
    return [
        (part, key, value)
        for part in components(estimator)
        for key, value in part.get_params(deep=False).items()
        if is_a(value, "optuna.Study")
    ]


def _emptied(study: Any) -> Any:
    import optuna

    empty = optuna.create_study(
        study_name="fairtrial", directions=study.directions, sampler=study.sampler, pruner=study.pruner
    )
    # Candidates that the user has put in the queue are settings, and have seen no row.
    empty.add_trials(study.get_trials(states=[optuna.trial.TrialState.WAITING]))
    return empty
