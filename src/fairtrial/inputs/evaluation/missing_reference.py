"""Predictions that came without `--ref`. Where they are numbers, nothing but a name tells them from scores."""

from shlex import quote

from fairtrial.core.notices import Notice
from fairtrial.core.options import OutputRoles
from fairtrial.files.values.column_names import named_like_prediction, named_like_truth
from fairtrial.inputs.evaluation.systems import Systems


def about_missing_reference(systems: Systems, roles: OutputRoles) -> list[Notice]:
    if roles.reference is not None:
        return []
    first = next(iter(systems.values()))[0]
    # Beside an x, a y is only the next letter.
    lettered = "x" in map(str.casefold, systems)
    for name in systems:
        if named_like_truth(name) and not (lettered and name.casefold() == "y"):
            remedy = f"pass --ref {quote(name)}" if first.column(name) is not None else "give it with --ref instead"
            message = (
                f'"{name}" was taken as a system, and all values as scores. If it holds the true values and the '
                f"others predict them, this answer means nothing: {remedy}."
            )
            return [Notice("reference-suspected", message)]

    truth = next(filter(named_like_truth, first.spare), None)
    predicted = next(filter(named_like_prediction, [first.measure] if first.measure else systems), None)
    if truth is None or predicted is None:
        return []
    message = (
        f'The values of "{predicted}" were taken as scores. If they predict "{truth}", this answer means nothing: '
        f"pass --ref {quote(truth)}."
    )
    return [Notice("reference-suspected", message)]
