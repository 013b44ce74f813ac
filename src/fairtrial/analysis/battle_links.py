"""Whether the battles tie all systems together, as finite strengths need."""

from shlex import quote

import numpy as np
from scipy.sparse import csgraph

from fairtrial.core.arrays import Bools, Floats
from fairtrial.core.errors import InputError
from fairtrial.core.wording import counted, listing
from fairtrial.inputs.battles.load import Battles


def tally(battles: Battles, for_left: Floats | Bools, for_right: Floats | Bools) -> Floats:
    """For each system, what its battles against each other one add up to."""
    size = len(battles.names)
    of_left = np.bincount(battles.left * size + battles.right, for_left, size**2)
    of_right = np.bincount(battles.right * size + battles.left, for_right, size**2)
    return (of_left + of_right).reshape(size, size).astype(float)


def check_linked(battles: Battles) -> None:
    won = tally(battles, battles.left_share, 1 - battles.left_share)
    if (apart := _smallest_part(won)) is not None:
        raise InputError(
            f"In {battles.source}, {_named(battles, apart)} never meet {_named(battles, ~apart)}, so their strengths "
            f"cannot be compared. Add battles between the two parts, or {_ignoring(battles, apart)}."
        )
    count, parts = csgraph.connected_components(won > 0, connection="strong")
    if count == 1:
        return
    for part in np.argsort(np.bincount(parts), kind="stable"):
        inside = parts == part
        gained, lost = won[inside][:, ~inside].sum(), won[~inside][:, inside].sum()
        if not (gained and lost):
            verb = ("lose" if gained else "win") + ("s" if inside.sum() == 1 else "")
            raise InputError(
                f"In {battles.source}, {_named(battles, inside)} never {verb} against the others, not even a tie in "
                f"{counted(round(gained + lost), 'battle')}, so no finite strength fits. "
                f"Add battles, or {_ignoring(battles, inside)} to rank the rest."
            )


def sole_link_error(battles: Battles, unit: int) -> InputError:
    noun, others = "battle" if battles.groups is None else f'"{battles.group}"', battles.units != unit
    if (apart := _smallest_part(tally(battles, others, others))) is None:
        return InputError(f"In {battles.source}, a covariate rests on a single {noun}. Leave out that --covariate.")
    return InputError(
        f"In {battles.source}, a single {noun} links {_named(battles, apart)} to the others, so nothing shows how "
        f"much that result varies. Add battles, or {_ignoring(battles, apart)}."
    )


def _smallest_part(met: Floats) -> Bools | None:
    count, parts = csgraph.connected_components(met > 0, directed=False)
    return None if count == 1 else np.asarray(parts == np.bincount(parts).argmin())


def _named(battles: Battles, systems: Bools) -> str:
    return listing((f'"{battles.names[at]}"' for at in np.flatnonzero(systems)), 4)


def _ignoring(battles: Battles, systems: Bools) -> str:
    names = [battles.names[at] for at in np.flatnonzero(systems)]
    return f"pass --ignore {quote(names[0])}" + (" and likewise for the others of that part" if names[1:] else "")
