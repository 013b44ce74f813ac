"""Every warning with its code, its kind and its meaning, and what `--accept` can waive."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from fairtrial.core.errors import InputError, choose

WarningKind = Literal["remedy", "withhold", "note"]
"""A remedy says which cautious analysis was made. A doubt that has no remedy withholds the verdicts that depend on it.
A note changes no verdict."""

CHANGED_FUNCTION, SUMMARY_ROW, SMALL_PERCENT = "changed-function", "summary-row", "small-percentages"
WHOLE_LABELS, ALL_BENCHMARKS, ONE_SCALE = "whole-labels", "all-benchmarks", "one-scale"
SMALL_ERRORS = "small-errors"


@dataclass(frozen=True)
class DeclaredWarning:
    kind: WarningKind
    meaning: str
    """Its row in the manual, as Markdown."""
    waiver: str | None = None
    """What holds once it is accepted. The answer and the methods paragraph state this."""
    is_detail: bool = False
    """As a note it asks nothing of the user, so the terminal has it only under `--details`."""
    is_finding: bool = False
    """It stands next to the answer even as a note, and more data would not remove it."""
    is_of_the_test: bool = False
    """It doubts one test, and not the scores, so it is not passed on with them."""


def _remedy(meaning: str, waiver: str) -> DeclaredWarning:
    return DeclaredWarning("remedy", meaning, waiver)


def _withhold(meaning: str, waiver: str) -> DeclaredWarning:
    return DeclaredWarning("withhold", meaning, waiver)


def _of_the_test(meaning: str, waiver: str, *, is_detail: bool = False, is_finding: bool = False) -> DeclaredWarning:
    return DeclaredWarning("withhold", meaning, waiver, is_detail, is_finding, is_of_the_test=True)


def _note(meaning: str, waiver: str | None = None) -> DeclaredWarning:
    return DeclaredWarning("note", meaning, waiver)


def _detail(meaning: str) -> DeclaredWarning:
    return DeclaredWarning("note", meaning, is_detail=True)


WARNINGS = {
    # Reading a file
    "first-sheet": _note("only the first sheet of a workbook was read; `--sheet` picks another"),
    "encoding-guessed": _note("a file is not UTF-8, and its encoding was guessed; `--encoding` settles it"),
    "header-guessed": _note("the first line could be names or data; `--header` and `--no-header` settle it"),
    "joined-logs": _note("logs were taken for one system, though they do not show that they are of one"),
    "no-totals": _note("a log lacks the file in which its tool gives totals and directions"),
    "skipped-files": _note("files that lie among logs were left out"),
    "skipped-lines": _note(
        "lines that are no data were left out, such as notes, blank lines or a last line that was cut short"
    ),
    "summary-row": _note(
        "a row that only sums up others was left out, or one that may do so still counted",
        "every row counts, even one that looks like a summary of others",
    ),
    "merged-labels": _note("labels that differ only in case or spacing were read as one"),
    "mixed-column": _note("a column of mostly numbers also has text, so it was read as categories"),
    "odd-column": _note(
        "a column is not what it stands among: a spread or a count beside scores, numbers with units, or a covariate "
        "that is no difference; or a target of a far larger scale than the others"
    ),
    # Options, and what was assumed without them
    "unused-option": _note("an option was given that changes nothing for this input"),
    "task-guessed": _note("a target of few whole values could be either task"),
    "direction-guessed": _note(
        "scores that are named like a loss and never above 0 were taken for a negated one; `--lower` overrules that"
    ),
    "positive-guessed": _note(
        "the rarer class was taken as the positive one, though the other is called 1, true or yes"
    ),
    "winner-guessed": _note("a winner such as `A` could be a side or a system's name"),
    "wide-margin": _of_the_test(
        "`--margin` spans the metric's whole range, or may be in points where scores have a % sign",
        "the margin is meant, however wide",
    ),
    "more-resamples": _note("`--resamples` was too low for so many pairs, and was raised"),
    # A table to learn from
    "id-column": _detail("a column only identifies rows"),
    "missing-target": _note("rows with no target were left out"),
    "rare-class": _detail("a class or a label has under 10 rows, or a class under 35 and a third of an even share"),
    # Leaks
    "test-overlap": _remedy(
        "test rows were also trained on, and were left out", "test rows count even if they were trained on"
    ),
    "duplicate-rows": _remedy(
        "rows repeat an earlier row, and their copies stay in one fold", "copies of a row count as independent rows"
    ),
    "conflicting-labels": _detail("rows with the same features have different targets"),
    "target-leak": _withhold(
        "a column or an id gives the target away", "every column is known when a prediction is due"
    ),
    "possible-groups": _remedy(
        "in `run`, rows of one group are alike, and were split by group",
        "the rows are independent, although they seem to come in groups",
    ),
    "group-overlap": _withhold(
        "a group has rows on both sides of a split that you made", "a group may be both trained and tested on"
    ),
    "little-training": _withhold(
        "to keep the groups or the time apart from a test file, most of the training rows had to be left out",
        "the training rows that are left are enough",
    ),
    "time-order": _remedy(
        "neighbours in time are alike, so the dates were used as `--time` would use them",
        "the order in time does not matter",
    ),
    "row-order": _note("the order of the rows predicts the target"),
    "distribution-shift": _note("the test data is distributed unlike the training data"),
    # Splits
    "fewer-repeats": _note("the table is large, so the default plan is `2x5` and not `5x5`"),
    "fewer-splits": _note("the plan could not have that many different splits"),
    "untested-rows": _note("some rows are in no test part of the splits that you gave"),
    "one-training-part": _note("all of your splits train on the same rows, so they count as one"),
    "short-blocks": _of_the_test(
        "in time, the test blocks are short beside the target's memory, and a claim against a number is close",
        "test blocks in time are independent, however short",
        is_detail=True,
    ),
    "stale-part": _note("a dev file in the folder of `split` is no part of this split, and was left there"),
    # Learners and their fits
    "prefitted": _withhold(
        "a learner came already fitted, so it may have seen the test rows",
        "what a learner brings along has never seen the test rows",
    ),
    "inner-overlap": _detail("a learner's own search or early stop mixes groups or ignores time"),
    "unequal-budget": _note("under `--budget`, some learner tried another number of candidates"),
    "grid-edge": _detail("on most splits an extreme value of a setting clearly won"),
    "fit-remark": _detail("a learner did not converge, or could not be tuned as asked"),
    "costs-ignored": _note("mistakes differ in cost, but without `--threshold cost` the likeliest class was predicted"),
    "no-threshold": _note("a learner gives no probabilities, so `--threshold` did not apply to it"),
    "no-oracle": _note("an oracle could not be trained or scored"),
    "stale-truth": _note("a table of `synth` has changed since it was made, so its best possible score is not shown"),
    # Lining up the items of several systems
    "paired-by-position": _note(
        "values were matched to rows by their order, though an index or their number might have said otherwise"
    ),
    "paired-by-index": _note("a default index was matched to the same numbers in another order"),
    "repeated-items": _remedy(
        "ids repeat, so the rows of one id were averaged or kept together", "rows with one id are independent items"
    ),
    "training-rows": _withhold(
        "one level of `--by` holds training or validation rows, which the verdict on all would pool with the test",
        "all levels count the same",
    ),
    "folds-suspected": _withhold(
        "the folds of a cross-validation were given as independent items or data sets",
        "the rows are independent, and no folds",
    ),
    "folds-assumed": _note(
        "scores on folds were taken as one pass of cross-validation; `--folds` says that they are repeats"
    ),
    "uneven-steps": _note("under `--step`, some runs end far earlier than others"),
    "unmatched-topics": _note("topics that a retrieval run and the relevance judgments do not share were left out"),
    "old-predictions": _withhold(
        "a run's `predictions.csv` lacks the groups, weights or times that the run had",
        "the predictions need no groups, weights or times",
    ),
    "other-options": _note("the run that wrote a `predictions.csv` had other options, such as `--alpha` or `--adjust`"),
    # Missing items and samples
    "dropped-items": _note("items or battles were left out; it says how many, and whose they were"),
    "zeroed-items": _note("missing items counted as 0; it says how many, and whose they were"),
    "missing-matters": _withhold(
        "at their worst or best, the items that were left out would undo a verdict",
        "the missing items are like the others",
    ),
    "unscored-samples": _note("some samples have no score, though their items have others"),
    "unequal-samples": _withhold(
        "a system has fewer samples of some items, and a verdict would not hold if the absent ones failed",
        "the absent samples are like the others",
    ),
    # Scoring
    "reference-suspected": _note(
        "values were taken as scores, but a name such as `prediction` suggests that they lack their `--ref`"
    ),
    "blank-reference": _note("an item has a blank reference beside others"),
    "unknown-labels": _note("some outputs are no class of the reference"),
    "reversed-risks": _withhold(
        "a system's outputs are higher where the event comes later, so they seem to be times and no risks",
        "outputs that run against the events count as risks all the same",
    ),
    "thresholded": _note("probabilities were cut at 0.5"),
    "tokenizer": _withhold(
        "a metric counts words, and the text has no spaces between them", "the metric suits the text"
    ),
    "partial-scores": _note("for pass@K, scores between 0 and 1 counted as failed"),
    "undefined-metric": _note("a metric has no value, for one system or for all, and was left out there"),
    "partial-metric": _note("a metric covers only some of the items"),
    # Logs of evaluation tools
    "prompts-differ": _note("the logs have the same documents and different prompts, which may explain part of a gap"),
    "unfinished-log": _note("an evaluation did not end in success, so only the samples that it logged count"),
    "epochs-averaged": _note("the epochs of each sample were averaged, though the log reduces them in another way"),
    "totals-differ": _withhold(
        "a log reports another total than its items give", "the items of a log count, whatever total it reports"
    ),
    "logged-groups": _note("items count in groups, since a log declares clusters or several tasks ask one document"),
    "partial-suite": _withhold(
        "some benchmarks of a suite, or the later items of one, are left out of what is tested",
        "the benchmarks and items that were tested stand for all",
    ),
    "rounded-totals": _of_the_test(
        "totals have so few digits that their rounding could undo a verdict", "the totals are exact", is_detail=True
    ),
    "opposite-errors": _of_the_test(
        "a verdict on totals would not hold if the two systems [failed on opposite items](methods.md#totals)",
        "the systems do not fail on opposite items more often than by chance",
    ),
    "guessed-benchmark": _of_the_test(
        "tasks were joined on slight evidence, and a verdict on the average does not hold if each is a benchmark",
        "the tasks that were joined are one benchmark",
    ),
    "guessed-scale": _of_the_test(
        "a verdict on the average rests on [a guess](methods.md#suites) at which benchmarks share a scale",
        "the benchmarks in the average are those that share a scale",
    ),
    "class-order": _withhold(
        "the columns of some outputs may fit the classes, labels or targets in another order",
        "the columns are in the right order",
    ),
    "side-effects": _withhold(
        "a metric of your own gave [another score](../guides/structured.md#a-metric-with-side-effects) for the same "
        "output once all were scored",
        "scoring one output does not change the score of another",
    ),
    "cached-calls": _withhold(
        "promptfoo took answers from its cache, so their latencies say nothing", "the latencies of cached answers count"
    ),
    # Tests and intervals
    "identical-systems": _note("two systems have the same result throughout"),
    "few-groups": _detail("under 10 groups; with 5 or fewer no permutation p reaches 0.05"),
    "few-runs": _of_the_test(
        "a system has only two runs, and a claim against a number is close",
        "two runs show how a system varies",
        is_detail=True,
    ),
    "single-run": _remedy(
        "a system has one run beside systems with several, and was taken to vary as they do",
        "a system with one run would give the same on any other",
    ),
    "skewed-differences": _of_the_test(
        "a few items, groups or positives carry a difference, and [a few more would undo a "
        "verdict](methods.md#what-no-test-can-know)",
        "the sample holds its fair share of rare failures",
        is_detail=True,
    ),
    "skewed-scores": _of_the_test(
        "extremes dominate a score, and a claim against a number is close",
        "the intervals of scores hold, although extremes dominate",
        is_detail=True,
    ),
    "small-level": _note("a part of `--by` has one item or group, or lacks a class that a metric needs"),
    "unseen-failures": _of_the_test(
        "a small level of `--by` lacks the rare failures that other levels show, and its verdict does not survive "
        "[their variance](methods.md#many-pairs)",
        "each level of `--by` is judged by its own items alone",
    ),
    "eager-test": _of_the_test(
        "the test that you asked for gives a verdict that the default test for these splits does not",
        "the test that was asked for decides, although the splits share training rows",
    ),
    "near-interpolation": _of_the_test(
        "a regression has about as many coefficients as training rows or more, or its errors suggest so, and a "
        "verdict is too close for splits that [cannot measure its instability](methods.md#folds)",
        "linear fits are stable, however many coefficients they have",
    ),
    "crowded-classes": _of_the_test(
        "a learner without probabilities seldom predicts several of many common classes, and a verdict is too close "
        "for [what other class shares may do](methods.md#folds) to it",
        "a learner that seldom predicts some classes is as stable as its splits show",
    ),
    "loo-baseline": _note("leave-one-out gives no verdict against a constant"),
    # Many data sets
    "few-datasets": _note("no verdict is possible; it says how many data sets are needed"),
    "incomplete-datasets": _withhold(
        "a verdict would not hold if a system ranked last on the data sets that it lacks",
        "the incomplete data sets are like the others",
    ),
    "uneven-repeats": _detail("on some data sets, the systems have different numbers of repeats"),
    "mixed-scales": _note("the metric is on very different scales across the data sets, so the largest decide"),
    "unlike-scales": _withhold(
        "the tasks of `--average iqm` are on very different scales, and a verdict would not hold on a common one",
        "the scores of all tasks are on one scale",
    ),
    "shared-runs": _remedy(
        "under `--average iqm`, a run was taken to be possibly lucky on all tasks at once",
        "each task has runs of its own, which are independent of those on other tasks",
    ),
    # Votes, judges and raters
    "groups-suspected": _withhold(
        "the differences cluster by a column that has no role, a part of an id, a trial or copied rows, and a verdict "
        "does not survive that; an arena is grouped by its prompts and voters",
        "the items are independent, although they cluster by a column",
    ),
    "position-bias": _remedy(
        "voters prefer one side, and the strengths allow for that", "the side that is shown first has no advantage"
    ),
    "no-single-order": _of_the_test(
        "the battles [fit no single order](methods.md#battles) or some pairs seldom met, and a verdict is not borne "
        "out head to head",
        "the strengths decide, whoever met whom",
        is_finding=True,
    ),
    "fixed-sides": _withhold(
        "no system changes sides, so a preference for one side would pass for strength",
        "the sides do not say which answer was shown first",
    ),
    "labels-not-random": _withhold(
        "the judge scores the labelled items unlike the rest, so they seem to be no random choice",
        "the labelled items were a random choice",
    ),
    "unpaired-labels": _detail("the systems have people's labels on different items"),
    "raters-differ": _remedy(
        "the variation between raters entered the test; two systems that had separate raters get no verdict",
        "only these raters' scores matter, whoever rated what",
    ),
    # Items that are still arriving
    "order-not-random": _withhold(
        "under `--sequential`, a column or the scores show that the items come in some order",
        "the items arrive in random order",
    ),
    "unequal-groups": _withhold(
        "under `--sequential` or in a race each group counts the same, and a verdict does not hold if each item does",
        "each group is meant to count the same, whatever its size",
    ),
    # Ledgers
    "worn-test": _of_the_test(
        "a sealed test set has had [several looks](../guides/blind.md#count-the-looks), and a verdict does not "
        "survive allowing for all",
        "earlier looks at the sealed test set do not count",
    ),
    "undeclared": _note("the experiment has changed since it was declared, so its claims are exploratory"),
    "seal-broken": _note("a file has changed since it was sealed, so this look is not counted"),
    "torn-ledger": _note("a ledger is damaged: lines cannot be read, or looks or its seal are lost"),
}


def kind_of(code: str) -> WarningKind:
    """A result stored by another release may have a code that is not declared here. That is no mere note."""
    return WARNINGS[code].kind if code in WARNINGS else "withhold"


def is_detail(code: str) -> bool:
    return code in WARNINGS and WARNINGS[code].is_detail


def is_finding(code: str) -> bool:
    return code in WARNINGS and WARNINGS[code].is_finding


def is_of_the_test(code: str) -> bool:
    return code in WARNINGS and WARNINGS[code].is_of_the_test


WAIVERS = {
    ALL_BENCHMARKS: "every total is a score, even one that looks like a fact about the model",
    CHANGED_FUNCTION: "stored scores count even if their function has changed since",
    ONE_SCALE: "all benchmarks are on one scale, whatever their names and sizes",
    SMALL_PERCENT: "scores of at most 10 are percentages, although they could be ratings",
    SMALL_ERRORS: "standard errors are in the unit of their scores, however small",
    WHOLE_LABELS: "a reference's cell is one class or text, although spaces could part labels in it",
    **{code: warning.waiver for code, warning in WARNINGS.items() if warning.waiver},
}
"""The codes that `--accept` takes. Those that are no warnings settle how the input is read."""


def checked_codes(codes: Iterable[str]) -> tuple[str, ...]:
    """Return the codes given to `--accept` in their declared spelling, each once. An unknown one is refused."""
    codes = tuple(codes)
    if note := next((code for code in codes if code in WARNINGS and code not in WAIVERS), None):
        raise InputError(
            f'"{note}" is a note, which changes no verdict, so there is nothing to --accept. Leave it out.'
        )
    return tuple(dict.fromkeys(choose(code, WAIVERS, "--accept: there is no doubt") for code in codes))


def waiver_of(code: str) -> str:
    """A result stored by another release may have a code that is not declared here."""
    return WAIVERS.get(code, "this doubt was waived")
