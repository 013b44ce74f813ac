"""Every warning, and every doubt that `--accept` can waive, with its code and meaning."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from fairtrial.core.errors import choose

WarningKind = Literal["caution", "note"]
"""A caution can change the verdict, and is printed beside it. A note cannot, and comes after the tables."""

CHANGED_FUNCTION, SUMMARY_ROW = "changed-function", "summary-row"


@dataclass(frozen=True)
class DeclaredWarning:
    kind: WarningKind
    meaning: str
    """Its row in the manual, as Markdown."""


def _caution(meaning: str) -> DeclaredWarning:
    return DeclaredWarning("caution", meaning)


def _note(meaning: str) -> DeclaredWarning:
    return DeclaredWarning("note", meaning)


WARNINGS = {
    # Reading a file
    "first-sheet": _note("only the first sheet of a workbook was read; `--sheet` picks another"),
    "encoding-guessed": _note("a file is not UTF-8, and its encoding was guessed; `--encoding` settles it"),
    "header-guessed": _note("the first line could be names or data; `--header` and `--no-header` settle it"),
    "skipped-lines": _note(
        "lines that are no data were left out, such as notes, blank lines or a last line that was cut short"
    ),
    "summary-row": _note("a row that only sums up others was left out, or one that may do so still counted"),
    "merged-labels": _note("labels that differ only in case or spacing were read as one"),
    "mixed-column": _note("a column of mostly numbers also has text, so it was read as categories"),
    "odd-column": _caution(
        "a column is not what it stands among: a spread or a count beside scores, numbers with units, or a covariate "
        "that is no difference"
    ),
    # Options, and what was assumed without them
    "unused-option": _note("an option was given that changes nothing for this input"),
    "task-guessed": _caution("a target of few whole values could be either task"),
    "direction-guessed": _caution(
        "scores that are named like a loss and never above 0 were taken for a negated one; `--lower` overrules that"
    ),
    "positive-guessed": _caution(
        "the rarer class was taken as the positive one, though the other is called 1, true or yes"
    ),
    "winner-guessed": _caution("a winner such as `A` could be a side or a system's name"),
    "wide-margin": _caution("`--margin` spans the metric's whole range"),
    "more-resamples": _note("`--resamples` was too low for so many pairs, and was raised"),
    # A table to learn from
    "id-column": _note("a column only identifies rows"),
    "missing-target": _note("rows with no target were left out"),
    "rare-class": _note("a class has under 10 rows, or under 35 and a third of an even share"),
    # Leaks
    "test-overlap": _caution("test items also occur among those for training or tuning"),
    "duplicate-rows": _caution("rows repeat an earlier row"),
    "conflicting-labels": _note("rows with the same features have different targets"),
    "target-leak": _caution("a column or an id gives the target away"),
    "possible-groups": _caution("rows seem to come in groups that no `--group` names"),
    "group-overlap": _caution("a group has rows on both sides of a split"),
    "time-order": _caution("training rows are not earlier than the test rows, or neighbours in time have like targets"),
    "row-order": _caution("the order of the rows predicts the target"),
    "distribution-shift": _note("the test data is distributed unlike the training data"),
    # Splits
    "fewer-splits": _note("the plan could not have that many different splits"),
    "untested-rows": _note("some rows are in no test part of the splits that you gave"),
    "one-training-part": _caution("all of your splits train on the same rows, so they count as one"),
    "short-blocks": _caution("in time, the test blocks are short beside the target's memory"),
    "stale-part": _note("a dev file in the folder of `split` is no part of this split, and was left there"),
    # Learners and their fits
    "prefitted": _caution("a learner came already fitted, so it may have seen the test rows"),
    "inner-overlap": _caution("a learner's own search or early stop mixes groups or ignores time"),
    "unequal-budget": _caution("under `--budget`, some learner tried another number of candidates"),
    "grid-edge": _note("on most splits an extreme value of a setting clearly won"),
    "fit-remark": _note("a learner did not converge, or could not be tuned as asked"),
    "costs-ignored": _caution(
        "mistakes differ in cost, but without `--threshold cost` the likeliest class was predicted"
    ),
    "no-threshold": _caution("a learner gives no probabilities, so `--threshold` did not apply to it"),
    "no-oracle": _note("an oracle could not be trained or scored"),
    "stale-truth": _note("a table of `synth` has changed since it was made, so its best possible score is not shown"),
    # Lining up the items of several systems
    "paired-by-position": _caution(
        "values were matched to rows by their order, though an index or their number might have said otherwise"
    ),
    "paired-by-index": _caution("a default index was matched to the same numbers in another order"),
    "repeated-items": _caution(
        "ids repeat, or a column such as `seed` or `epoch` shows that rows may not be independent items"
    ),
    "folds-suspected": _caution("rows were tested as independent items, but may be the folds of a cross-validation"),
    "folds-assumed": _caution(
        "scores on folds were taken as one pass of cross-validation; `--folds` says that they are repeats"
    ),
    "uneven-steps": _caution("under `--step`, some runs end far earlier than others"),
    "unmatched-topics": _caution("topics that a retrieval run and the relevance judgments do not share were left out"),
    "old-predictions": _caution(
        "a run's `predictions.csv` may lack its groups, weights or times, and so may not give that run's verdicts"
    ),
    "other-options": _caution(
        "the run that wrote a `predictions.csv` had other options, such as `--alpha` or `--adjust`"
    ),
    # Missing items and samples
    "dropped-items": _caution("items or battles were left out; it says how many, and whose they were"),
    "zeroed-items": _caution("missing items counted as 0; it says how many, and whose they were"),
    "missing-matters": _caution(
        "at their worst or best, the missing items could change a verdict, or that could not be checked"
    ),
    "unscored-samples": _caution("some samples have no score, though their items have others"),
    "unequal-samples": _caution(
        "a system has fewer samples of some items than of others, so failed ones may be absent"
    ),
    # Scoring
    "reference-suspected": _caution(
        "values were taken as scores, but a name such as `prediction` suggests that they lack their `--ref`"
    ),
    "blank-reference": _note("an item has a blank reference beside others"),
    "unknown-labels": _caution("some outputs are no class of the reference"),
    "thresholded": _caution("probabilities were cut at 0.5"),
    "tokenizer": _caution("the text has no spaces between words, or lacks what ROUGE reads"),
    "partial-scores": _caution("for pass@K, scores between 0 and 1 counted as failed"),
    "undefined-metric": _note("a metric has no value, for one system or for all, and was left out there"),
    "partial-metric": _caution("a metric covers only some of the items"),
    # Logs of evaluation tools
    "prompts-differ": _caution(
        "the logs have the same documents and different prompts, which may explain part of a gap"
    ),
    "unfinished-log": _caution("an evaluation did not end in success, so only the samples that it logged count"),
    "epochs-averaged": _note("the epochs of each sample were averaged, though the log reduces them in another way"),
    "totals-differ": _caution("a log reports another total than its items give"),
    "cached-calls": _caution("promptfoo took answers from its cache, so their latencies say nothing"),
    # Tests and intervals
    "identical-systems": _note("two systems have the same result throughout"),
    "few-groups": _caution("under 10 groups; with 5 or fewer no permutation p reaches 0.05"),
    "few-runs": _caution("a system has only two runs, so its interval may be too narrow"),
    "single-run": _caution("a system has one run, beside systems with several"),
    "skewed-differences": _caution(
        "a few items, groups or positives carry a difference, so [verdicts may be too "
        "eager](methods.md#what-no-test-can-know)"
    ),
    "skewed-scores": _note("extremes dominate, so intervals may be too narrow"),
    "small-level": _note("a part of `--by` has one item or group, or lacks a class that a metric needs"),
    "eager-test": _caution("the test asked for is too eager for these splits"),
    "loo-baseline": _caution("leave-one-out gives no verdict against a constant"),
    "close-in-time": _caution(
        "a verdict in time [would not hold](methods.md#blocks-in-time) if the blocks' shared past were allowed for"
    ),
    # Many data sets
    "few-datasets": _caution("no verdict is possible; it says how many data sets are needed"),
    "incomplete-datasets": _caution("data sets on which a system has no score were left out, or rank it last"),
    "uneven-repeats": _note("on some data sets, the systems have different numbers of repeats"),
    "mixed-scales": _caution("the metric is on very different scales across the data sets, so the largest decide"),
    # Votes, judges and raters
    "groups-suspected": _caution("battles counted as independent, but a column such as `prompt` repeats"),
    "position-bias": _caution("voters prefer one side, and that was not allowed for"),
    "fixed-sides": _caution("no system changes sides, so a preference for one side cannot be measured"),
    "labels-not-random": _caution(
        "the judge scores the labelled items unlike the rest, so they seem to be no random choice"
    ),
    "unpaired-labels": _note("the systems have people's labels on different items"),
    "raters-differ": _caution("two systems had different raters"),
    # Items that are still arriving
    "order-not-random": _caution("under `--sequential`, a column or the scores show that the items come in some order"),
    "unequal-groups": _caution("under `--sequential` each group counts the same, though their sizes differ"),
    # Ledgers
    "worn-test": _caution(
        "a sealed test set has had [several looks](../guides/blind.md#count-the-looks), which wears it out"
    ),
    "undeclared": _caution("the experiment has changed since it was declared, so its claims are exploratory"),
    "seal-broken": _caution("a file has changed since it was sealed, so this look is not counted"),
    "torn-ledger": _caution("a ledger is damaged: lines cannot be read, or looks or its seal are lost"),
}


def kind_of(code: str) -> WarningKind:
    """A result stored by another release may have a code that is not declared here. That counts as a caution."""
    return WARNINGS[code].kind if code in WARNINGS else "caution"


@dataclass(frozen=True)
class DeclaredDoubt:
    meaning: str
    """Its row in the manual, as Markdown."""
    waiver: str
    """What holds once it is accepted. The answer and the methods paragraph state this."""


DOUBTS = {
    CHANGED_FUNCTION: DeclaredDoubt(
        "a race has [stored scores](../guides/race.md#going-on-after-a-break) of a function that has changed since",
        "stored scores count even if their function has changed since",
    ),
    SUMMARY_ROW: DeclaredDoubt(
        "a row has [the label of a summary](formats.md#rows-that-are-no-data), and not its numbers",
        "every row counts, even one that looks like a summary of others",
    ),
}


def checked_codes(codes: Iterable[str]) -> tuple[str, ...]:
    """Return the codes given to `--accept` in their declared spelling, each once. An unknown one is refused."""
    return tuple(dict.fromkeys(choose(code, DOUBTS, "--accept: there is no doubt") for code in codes))


def waiver_of(code: str) -> str:
    """A result stored by another release may have a code that is not declared here."""
    return DOUBTS[code].waiver if code in DOUBTS else "this doubt was waived"
