"""What is independent: rows to items, their samples, the runs of a system, and the folds of cross-validation."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from shlex import quote

import numpy as np

from fairtrial.core.errors import InputError, suggestion
from fairtrial.core.notices import Notice
from fairtrial.core.options import OutputOptions, OutputRoles, mentioned
from fairtrial.files.outputs.eval_log import LogFormat
from fairtrial.files.outputs.source import Source
from fairtrial.files.paths import names_a_file
from fairtrial.files.values.counters import Counted
from fairtrial.files.values.groups import group_codes
from fairtrial.inputs.evaluation import clues, samples
from fairtrial.inputs.evaluation.folded import folded, pass_columns
from fairtrial.inputs.evaluation.item_keys import identified, item_keys
from fairtrial.inputs.evaluation.named_scores import has_named_scores, narrowed
from fairtrial.inputs.evaluation.ratings import Ratings, ratings_of
from fairtrial.inputs.evaluation.systems import Systems
from fairtrial.metrics.registry import Wanted, counts_attempts


@dataclass(frozen=True, eq=False)
class Arrangement:
    """Systems whose runs each have one id for each row, or none."""

    systems: Systems
    options: OutputOptions
    notices: tuple[Notice, ...] = ()
    passes: tuple[str, ...] = ()
    """With `--fold`, the columns that tell one pass of cross-validation from another."""
    most_samples: int = 1
    bounds: tuple[float, float] | None = None
    """The range of the scores, where their samples showed it before they were averaged."""
    items_as_groups: bool = False
    rows_are_runs: bool = False
    advised: bool = False
    """A warning has already named the flag for the ids that repeat."""
    ratings: tuple[Ratings, ...] = ()

    @property
    def sources(self) -> list[Source]:
        return [run for runs in self.systems.values() for run in runs]

    def each(self, change: Callable[[Source], Source]) -> "Arrangement":
        return dataclasses.replace(self, systems={name: list(map(change, runs)) for name, runs in self.systems.items()})

    def noting(self, code: str, message: str) -> "Arrangement":
        return dataclasses.replace(self, notices=(*self.notices, Notice(code, message)))


def with_implied_samples(options: OutputOptions, wanted: Wanted) -> OutputOptions:
    """pass@K and `--rater` both say that an item has several rows."""
    of_attempts = any(function is None and counts_attempts(name) for name, function in wanted.items())
    return dataclasses.replace(options, samples=True) if of_attempts or options.roles.rater is not None else options


def arrange(systems: Systems, options: OutputOptions, folds: int | None, wanted: Wanted) -> Arrangement:
    found, roles = Arrangement(systems, options), options.roles
    logs = [source for source in found.sources if isinstance(source.format, LogFormat)]
    if other := next((source for source in found.sources if logs and source not in logs), None):
        raise InputError(f"{other.name} is no evaluation log, but other inputs are. Compare files of one kind.")
    _check_columns(found.sources, roles)
    if options.missing and (folds is not None or roles.fold is not None):
        raise InputError("--missing is for one test set. In a cross-validation, every system needs every fold in full.")
    if any(map(has_named_scores, found.sources)):
        found = _narrowed(found, wanted)
    if logs:
        most = max(tally["asked"].max() for source in found.sources for tally in source.tallies.values())
        notices = (*found.notices, *samples.about_unequal(found.sources))
        return dataclasses.replace(found, most_samples=int(most), notices=notices)
    if folds is not None and not (roles.counters or options.samples):
        return found
    if options.samples and roles.reference is None:
        found = found.each(samples.one_row_each)
    if folds is not None and roles.run is not None and roles.fold is None:
        raise InputError("With --run, name the column of folds: pass --fold COLUMN in place of --folds.")
    keys = item_keys(found.sources, options)
    found = found.each(lambda source: identified(source, keys, roles))
    if roles.rater is not None and (roles.reference is not None or roles.fold is not None):
        raise InputError("--rater is for scores on one test set. Leave it out, or leave out --ref and --fold.")
    if roles.fold is not None:
        return _with_folds(found)
    of_folds = [] if folds else clues.about_folds(found.sources[0], roles)
    if roles.run is not None:
        found = _with_runs(found, roles.run)
    if roles.rater is not None:
        ratings = (ratings_of(name, run, roles) for name, runs in found.systems.items() for run in runs)
        found = dataclasses.replace(found, ratings=tuple(ratings))
    if _repeats(found) and not options.samples:
        found = _with_evident_runs(found)
    if _repeats(found):
        found = _with_samples(found)
    elif options.samples and found.sources[0].ids is None:
        raise InputError(
            f"--samples needs to know the items, and {found.sources[0].name} has no ids. Pass --id COLUMN."
        )
    settled = folds or found.rows_are_runs or found.sources[0].items or len(found.sources) > len(found.systems)
    doubts = of_folds if of_folds or settled or found.most_samples > 1 else clues.about_rows(found.sources, options)
    return dataclasses.replace(found, notices=(*found.notices, *doubts))


def _narrowed(found: Arrangement, wanted: Wanted) -> Arrangement:
    if other := next((source for source in found.sources if not has_named_scores(source)), None):
        raise InputError(f"{other.name} has one score for each item, and --value names several. Give a table for each.")
    runs, notices = narrowed(found.sources, wanted, found.options)
    rest = iter(runs)
    return dataclasses.replace(found.each(lambda _: next(rest)), notices=tuple(notices))


def _check_columns(sources: Sequence[Source], roles: OutputRoles) -> None:
    if roles.repeat is not None and roles.fold is None:
        raise InputError(
            "--repeat names the repeats of a cross-validation, so add --fold COLUMN. "
            f"For runs on one test set, pass --run {roles.repeat} instead."
        )
    if len(set(roles.counters)) < len(roles.counters):
        raise InputError("Two of --run, --fold and --repeat name one column. Keep the one that says what it counts.")
    named = {"--run": roles.run, "--fold": roles.fold, "--repeat": roles.repeat, "--rater": roles.rater}
    for flag, name in named.items():
        for source in sources:
            if name is not None and (isinstance(source.format, LogFormat) or source.column(name) is None):
                usable = source.columns and not isinstance(source.format, LogFormat)
                remedy = suggestion(name, source.columns) if usable else "Give a table that has one, or leave it out."
                raise InputError(f'{flag} "{name}" is no column of {source.name}. {remedy}')


def _repeats(found: Arrangement) -> bool:
    return all(source.ids for source in found.sources) and any(
        len(set(source.ids or ())) < len(source) for source in found.sources
    )


def _with_folds(found: Arrangement) -> Arrangement:
    roles = found.options.roles
    if found.options.unpaired or len(found.sources) > len(found.systems):
        raise InputError(
            "--fold needs one table for each system, all on the same folds. "
            "Leave out --unpaired, and put a system's repeats into one table with a column for --repeat."
        )
    passes, guessed = pass_columns(found.sources[0], roles)
    if guessed:
        found = found.noting(
            "repeated-items",
            f'"{guessed}" was taken to number the repeats of the cross-validation. Pass --repeat {guessed} to say so.',
        )
    found = found.each(lambda source: folded(source, found.options, passes))
    return dataclasses.replace(found, passes=passes)


def _with_runs(found: Arrangement, column: str) -> Arrangement:
    if all(source.ids is None and len(set(source.labels([column]))) == len(source) for source in found.sources):
        found = found.each(lambda source: dataclasses.replace(source, ids=source.labels([column])))
        # Runs with other seeds are still runs, only not in pairs.
        unpaired = found.options.unpaired or not samples.count_alike(found.sources)
        options = dataclasses.replace(found.options, unpaired=unpaired)
        return dataclasses.replace(found, options=options, rows_are_runs=True)

    def runs(source: Source) -> list[Source]:
        labels = source.labels([column])
        codes, spare = group_codes(labels), tuple(name for name in source.spare if name != column)
        return [
            dataclasses.replace(
                source.take(np.flatnonzero(codes == code)), name=f"{source.name} ({column} {label})", spare=spare
            )
            for code, label in enumerate(dict.fromkeys(labels))
        ]

    systems = {name: [run for source in given for run in runs(source)] for name, given in found.systems.items()}
    return dataclasses.replace(found, systems=systems)


def _with_evident_runs(found: Arrangement) -> Arrangement:
    """Where each seed goes through the same items. Ids that the user chose are not reinterpreted."""
    first, roles = found.sources[0], found.options.roles
    for column in clues.counters_in(first, clues.RERUNS):
        if column == roles.group or any(source.column(column) is None for source in found.sources):
            continue
        split = _with_runs(found, column)
        if _repeats(split) or not (
            found.options.unpaired or found.options.missing or samples.count_alike(split.sources)
        ):
            continue
        remedy = f"--run {quote(column)}"
        if clues.counters_in(first, [Counted.FOLD]):
            remedy += f", or for a verdict on the methods of a cross-validation, {clues.flags_for_folds(first)}"
        if not _holds_for_each_run(first, roles, column):
            message = f'Each "{column}" has the same items, and the test ignores the variation between them. '
            return dataclasses.replace(found, advised=True).noting("repeated-items", f"{message}Pass {remedy}.")
        if (roles.id or roles.system) and column.casefold() not in map(str.casefold, roles.id):
            raise InputError(
                f'{first.name} has each id once for each "{column}", so its {len(first):,} rows are not that many '
                f"items. Pass {remedy}."
            )
        return split.noting(
            "repeated-items", f'Each "{column}" was taken as a run on the same items. To say so, pass {remedy}.'
        )
    return found


def _holds_for_each_run(source: Source, roles: OutputRoles, column: str) -> bool:
    """Values from Python have an entry for each row. And whoever groups by the id has said what its rows are."""
    beside = [given for given in (roles.reference, roles.group, roles.by, roles.weight) if given is not None]
    entries = [entry for given in beside for entry in (given[:1] if isinstance(given, list | tuple) else [given])]
    named = all(source.column(entry) is not None or names_a_file(entry) for entry in entries)
    return named and not {column, *source.keys} & set(mentioned(roles.group, roles.by))


def _with_samples(found: Arrangement) -> Arrangement:
    options, sources = found.options, found.sources
    roles, counts = options.roles, [Counter(source.ids) for source in sources]
    common = any(len(count) <= len(source) / 2 for count, source in zip(counts, sources, strict=True))
    grouped = roles.group is not None or roles.group_pattern is not None
    if not (options.samples or common or grouped or clues.counters_in(sources[0])):
        return found

    alike = options.unpaired or samples.count_alike(sources)
    balanced = all(len(set(count.values())) == 1 for count in counts)
    # An average would change the score of items with unequal rows, so unasked it is the last resort.
    if (options.samples or not alike or (balanced and not grouped)) and _can_average(sources, options):
        found = found.each(lambda source: samples.averaged(source, options.missing))
        marks = all(not has_named_scores(source) and samples.right_or_wrong(source) for source in found.sources)
        by_design = options.unpaired or roles.rater is not None
        notices = (*found.notices, *([] if by_design else samples.about_unequal(found.sources)))
        found = dataclasses.replace(
            found, most_samples=_most(counts), bounds=(0.0, 1.0) if marks else None, notices=notices
        )
        done = f"as {len(counts[0]):,} items, each the mean of its rows"
    else:
        if not (alike or options.missing):
            samples.check_counts(sources)
        attempts = options.samples or (balanced and not grouped and not _truth_varies(sources[0], roles))
        found = dataclasses.replace(
            found.each(samples.kept_apart), most_samples=_most(counts) if attempts else 1, items_as_groups=not grouped
        )
        done = f"in {len(counts[0]):,} groups, one for each id"
        if grouped:
            return found
    if options.samples or found.advised:
        return found
    column = sources[0].keys[0] if sources[0].keys else "id"
    message = (
        f'"{column}" repeats, so the {len(sources[0]):,} rows of {sources[0].name} were tested {done}. Pass --samples '
        f"if they are attempts at one item, or --group {quote(column)} if they are items that belong together."
    )
    if other := clues.completing_column(sources[0]):
        message += f' If ids count anew for each "{other}", pass --id {quote(other)} --id {quote(column)}.'
    return found.noting("repeated-items", message)


def _most(counts: Sequence[Counter[str]]) -> int:
    return max(max(count.values()) for count in counts)


def _truth_varies(source: Source, roles: OutputRoles) -> bool:
    return any(samples.varies_within_items(source, name) for name in mentioned(roles.reference))


def _can_average(sources: Sequence[Source], options: OutputOptions) -> bool:
    """Scores can, unless an item's rows differ in their group, level or weight."""
    roles = options.roles
    if roles.reference is not None or any(source.output.numeric_share() < 0.5 for source in sources):
        return False
    for given in (roles.group, roles.by, roles.weight):
        apart = given is not None and sources[0].column(given) is None
        if (apart and not options.samples) or samples.varies_within_items(sources[0], given):
            return False
    return True
