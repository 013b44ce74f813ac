"""What the name of a column or row says about it: an id, an item, a counter such as a fold, or a summary."""

import enum
import re
from collections.abc import Collection

_ROW_NAMES = re.compile(
    r"unnamed \d+|(row|sample|record|serial|line|case) ?(no|num|number|names?)|row|index|idx|instant|no|nr|#"
)
_ID_WORDS = {"id", "uuid", "guid", "qid"}
_DRAWN = {
    "patient",
    "participant",
    "speaker",
    "user",
    "customer",
    "author",
    "document",
    "doc",
    "session",
    "household",
    "person",
}
_DRAWN_OR_FIXED = {"subject", "group", "cluster"}
_RATERS = {"annotator", "rater", "worker", "listener", "labeler", "labeller", "assessor"}
_JUDGES = _RATERS | {"voter", "evaluator", "reviewer"}
_ASKED = {"prompt", "question", "query"}
_OF_GRADES = "lqtv"
"""The initials of levels, quarters, tiers and versions."""
_COUNTERS = {"fold", "repeat", "repetition", "split", "seed", "run", "iteration", "epoch", "trial"}
_ROW_LABELS = re.compile(
    r"(data ?sets?|data|task|benchmark|corpus|problem|item|question|query|topic|example|instance|model|system|method)"
    r"( name)?|name"
)

_SPELLINGS = {
    "sum": "total totals subtotal subtotals sum overall summary gesamt summe totale итого 合计 总计 合計",
    "mean": "mean means average averages avg geomean mittelwert durchschnitt moyenne promedio среднее 平均",
    "median": "median medians",
    "std": "std stds stdev stddev sd deviation",
    "tally": "wins win losses ties rank ranks",
}
_DOUBTFUL = {
    "all": "sum",
    "min": "min",
    "minimum": "min",
    "max": "max",
    "maximum": "max",
    "count": "count",
    "best": "tally",
}
"""These are names of data sets and systems too: ALL is a leukaemia."""
_STATISTICS = {word: statistic for statistic, words in _SPELLINGS.items() for word in words.split()} | _DOUBTFUL
_FILLER = re.compile(
    r"grand|sub|macro|micro|(un)?weighted|geo(metric)?|harmonic|standard|dev|scores?|accuracy|acc|results?|ranking"
    r"|of|over|across|no|number|#|data|sets|datasets|tasks|tie|draw|loss|rate"
)
_TALLIES = {"w t l", "w l t", "w d l", "w l", "# best", "times best", "p value"}
_QUARTILES = ("25%", "50%", "75%")
_LONGEST = 60

CALENDAR = {"year": 0, "quarter": 4, "month": 12, "week": 53, "day": 31, "hour": 24, "minute": 60}
"""Its units, each with the value after which it starts again."""
_STAMPS = {"timestamp", "tstamp", "stamp", "ts", "date", "datetime", "created", "updated"}
_OF_A_TIME, _UNITS = {"at", "on", "of", "utc", "unix"}, {"s", "sec", "secs", "seconds", "ms"}


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def phrase_of(name: str) -> str:
    """One spelling for y_true, yTrue and Y-TRUE."""
    return " ".join(words_of(name))


def named_like_id(name: str) -> bool:
    words = words_of(name)
    return bool(_ID_WORDS & {*words[:1], *words[-1:]} or _ROW_NAMES.fullmatch(" ".join(words)))


def named_like_group(name: str) -> bool:
    nouns = _nouns_of(name)
    return bool(nouns) and nouns <= _DRAWN | _DRAWN_OR_FIXED


def names_individuals(name: str, *, numbered: bool = False) -> bool:
    """Patients are a sample of others. Subjects may be those of an exam, unless they are `numbered`."""
    nouns = {noun.removesuffix("s") for noun in _nouns_of(name)}
    return bool(nouns) and nouns <= _DRAWN | _JUDGES | (_DRAWN_OR_FIXED | _ASKED if numbered else set())


def abbreviates_individuals(stem: str) -> bool:
    """As the letters before a number do in s1, spk_07 and P017."""
    if len(stem) == 1 and stem.isalpha():
        return stem.casefold() not in _OF_GRADES
    letters = ".*".join(phrase_of(stem))
    return bool(letters) and any(re.match(letters, noun) for noun in _DRAWN | _DRAWN_OR_FIXED)


def _nouns_of(name: str) -> set[str]:
    return set(words_of(name)) - {"id", "no", "number", "code", "name", "#"}


def named_like_counter(name: str) -> bool:
    return phrase_of(name) in _COUNTERS


def named_like_row_label(name: str) -> bool:
    """It heads the column that says what each row is about."""
    return _ROW_LABELS.fullmatch(phrase_of(name)) is not None


class Counted(enum.Enum):
    FOLD = enum.auto()
    REPEAT = enum.auto()
    RUN = enum.auto()
    ATTEMPT = enum.auto()
    STEP = enum.auto()


_WORDS = {
    Counted.FOLD: "fold kfold split",
    Counted.REPEAT: "repeat repetition rep replicate replication",
    Counted.RUN: "seed run template",
    Counted.ATTEMPT: "sample trial attempt try rollout generation completion",
    Counted.STEP: "epoch iteration iter step timestep checkpoint",
}
_KINDS = {word: kind for kind, words in _WORDS.items() for word in words.split()}
_NUMBERING = {"id", "idx", "index", "no", "nr", "num", "number", "#", "cv", "outer", "random", "k", "i", "global"}
_ITEMS = re.compile(
    r"item|problem|question|example|instance|query|task|prompt|patient|case|image|topic|seg(ment)?|sentence|file(name)?"
)
_RESAMPLES = re.compile(r"\b(boot(strap)?|resample)s?\b")
_A_RESAMPLE = re.compile(r"(?i)(boot|bootstrap|resample)[\W_]?\d+")
_NAMESPACE = re.compile(r"(?i)(params?|config|hparams?|tags?|metrics|summary|trainer)[./]|params?_")
_SYSTEM_NAMES = re.compile(
    r"(model|system|method|agent|algorithm|algo|approach|learner|classifier|estimator|framework|arch|architecture)"
    r"( name| id| type)?"
)
_DATASET_NAMES = re.compile(r"(data ?sets?|data|task|benchmark|problem|corpus|game)( name| id)?")
_PARTS = re.compile(r"(train(ing)?|test(ing)?|val(id|idation)?|dev|eval|holdout|oof)( set| data)?")
_SIDES = (
    re.compile(r"train(ing|set)?\d*"),
    re.compile(r"(test(ing|set)?|val|valid\w*|dev|eval\w*|holdout|held|oof)\d*"),
)
_DEV = re.compile(r"(val|valid|validation|dev|development)(set)?\d*")
_TEST = re.compile(r"((dev)?test(ing|set)?|holdout)\d*")
_RESULTS = {"outcome", "result", "verdict", "winner", "change", "changed", "delta", "diff", "difference", "gain"}
_RESULTS |= {"agree", "error", "failure", "fixed", "broken", "regression", "regressed", "improved"}
_TEXTS = {
    "input": "input question prompt source src text query instruction sentence problem",
    "reference": "reference ref target gold truth expected label solution",
    "output": "output response prediction pred completion generation hypothesis hyp translation",
    "answer": "answer",
}
_MOST_PARTS = 12


def counted_by(name: str) -> Counted | None:
    """
    >>> [counted_by(name) is not None for name in ("cv_fold", "RandomSeed", "fold_change", "state")]
    [True, True, False, False]
    """
    words = words_of(without_namespace(name))
    if words == ["random", "state"]:
        return Counted.RUN
    telling = [word for word in words if word not in _NUMBERING]
    if telling[-1:] in (["seed"], ["template"]):
        return Counted.RUN
    return _KINDS.get(telling[0]) if len(telling) == 1 else None


def names_attempts(name: str) -> bool:
    """Surely: a trial or an iteration is as often a run."""
    return counted_by(name) is Counted.ATTEMPT and "trial" not in words_of(name)


def counts_resamples(name: str, labels: Collection[str]) -> bool:
    """Whether the column numbers random draws from one set of rows, by its name or as tidymodels and caret spell them.

    >>> counts_resamples("n_boot", ["0", "1", "2"]), counts_resamples("n_boot", ["100", "200", "500"])
    (True, False)
    """
    if len(labels) < 3:
        return False
    if not _RESAMPLES.search(phrase_of(name)) or not all(re.fullmatch(r"\d+(\.0)?", one) for one in labels):
        return all(map(_A_RESAMPLE.fullmatch, labels))
    numbers = list(map(float, labels))
    return counted_by(name) is Counted.RUN or max(numbers) - min(numbers) == len(numbers) - 1


def named_like_item(name: str) -> bool:
    telling = [word for word in words_of(name) if word not in _NUMBERING]
    return len(telling) == 1 and _ITEMS.fullmatch(telling[0]) is not None


def without_namespace(name: str) -> str:
    """Trackers file their columns under such words as `params.` and `metrics.`."""
    opening = _NAMESPACE.match(name)
    return name[opening.end() :] if opening else name


def names_a_setting(name: str) -> bool:
    """A tracker has filed it among the settings of a run."""
    return re.match(r"(?i)(params?|config|hparams?)[./]|params?_", name) is not None


def named_like_system(name: str) -> bool:
    return _SYSTEM_NAMES.fullmatch(phrase_of(without_namespace(name))) is not None


def named_like_dataset(name: str) -> bool:
    return _DATASET_NAMES.fullmatch(phrase_of(without_namespace(name))) is not None


def names_a_text(name: str) -> str | None:
    """What its last word says that a column holds. An "answer" may be the reference or an output."""
    words = [word for word in words_of(name) if word != "text"] or words_of(name)
    if {"gold", "correct", "expected", "true"}.intersection(words[:-1]):
        return "reference"
    return next((kind for kind, known in _TEXTS.items() if words[-1:] and words[-1] in known.split()), None)


def names_a_result(name: str) -> bool:
    """Such as says how the systems did on an item, or how they compare there."""
    return names_a_status(name) or not _RESULTS.isdisjoint(words_of(name))


def names_the_metric(name: str) -> bool:
    return re.fullmatch(r"((eval|evaluation) )?(metric|measure|scorer)( name)?", phrase_of(name)) is not None


def names_a_rater(name: str) -> bool:
    return len(nouns := _nouns_of(name)) == 1 and nouns <= _RATERS


def may_name_a_rater(name: str) -> bool:
    """Under such a name may also stand a judge's scores, or several judges that are to be kept apart."""
    return len(nouns := _nouns_of(name)) == 1 and nouns <= _JUDGES | {"judge", "grader", "participant"}


def names_a_status(name: str) -> bool:
    return re.fullmatch(r"(run )?(state|status)", phrase_of(name)) is not None


def labels_a_run(name: str) -> bool:
    """As a tracker names a run. Unlike a seed, it is not meant to be the same for several systems."""
    return re.fullmatch(r"(.* )?run (id|uuid|name)|name", phrase_of(name)) is not None


def is_row_number(name: str) -> bool:
    """As pandas and R call the index that they write."""
    return re.fullmatch(r"unnamed \d+|index|level 0|", phrase_of(name)) is not None


def names_parts(labels: Collection[str]) -> bool:
    """Whether these are the parts of a split. Beside a car and a bus, a train is none.

    >>> [names_parts(labels.split()) for labels in ("dev test", "train test_ood external", "train car bus")]
    [True, True, False]
    """
    if not 0 < len(labels) <= _MOST_PARTS:
        return False
    trained, held_out = ([words for words in map(words_of, labels) if any(map(one.fullmatch, words))] for one in _SIDES)
    is_whole = [_PARTS.fullmatch(phrase_of(label)) is not None for label in labels]
    return all(is_whole) or bool(trained and (held_out or (len(labels) == 2 and any(is_whole))))


def parts_for_tuning(labels: Collection[str]) -> list[str]:
    """Where these are the parts of a split, those for validation, if the others are for the test.

    >>> [parts_for_tuning(labels.split()) for labels in ("dev test", "val testA testB", "web_dev unit_test", "valid")]
    [['dev'], ['val'], [], []]
    """
    starts = {label: phrase_of(label).partition(" ")[0] for label in labels} if len(labels) <= _MOST_PARTS else {}
    others = [start for start in starts.values() if not _DEV.fullmatch(start)]
    if not others or not all(map(_TEST.fullmatch, others)):
        return []
    return [label for label, start in starts.items() if start not in others]


def marks_a_part(name: str) -> bool:
    """As a switch such as `is_train` does."""
    return re.fullmatch(r"(is|in) (train(ing)?|test|holdout|held out)( set| data)?", phrase_of(name)) is not None


def without_part(name: str) -> str:
    """One spelling for train_score and test_score."""
    return " ".join(word for word in words_of(name) if not any(side.fullmatch(word) for side in _SIDES))


def tells_rows_apart(name: object) -> bool:
    """Whether a level of a frame's index with this name says what a row is."""
    if not isinstance(name, str):
        return False
    return named_like_id(name) or named_like_item(name) or named_like_row_label(name) or counted_by(name) is not None


def statistics_among(labels: Collection[str]) -> dict[str, str]:
    """The labels that may be a summary's. One look at all of them together passes over a large column of ids."""
    together = "\n".join(label for label in labels if len(label) <= _LONGEST).casefold()
    marks = [mark for mark in (*_STATISTICS, *_QUARTILES, "value") if mark in together]
    if not marks and not re.search(r"w(?:[\W_]|$)", together):
        return {}
    telling = re.compile("|".join([*marks, r"^[\W_]*w[\W_]"]))
    candidates = (label for label in labels if telling.search(label.casefold(), 0, 2 * _LONGEST))
    return {label: statistic for label in candidates if (statistic := statistic_named(label))}


def statistic_named(label: str) -> str | None:
    """What a label such as "Total" or "north average" would stand for, if it were a summary's."""
    if len(label) > _LONGEST:
        return None
    if label in _QUARTILES:
        return "quartile"
    words = words_of(label)
    if named_like_summary(label):
        return next((_STATISTICS[word] for word in words if word in _STATISTICS), "tally")
    return next((_STATISTICS[word] for word in (*words[:1], *words[-1:]) if word in _STATISTICS), None)


def named_like_summary(label: str) -> bool:
    """It can hardly mean anything else: "Grand Total", "Avg. rank" and "Mean (14 sets)", but not "Total-Text"."""
    words = words_of(label.partition("(")[0])
    if " ".join(words) in _TALLIES:
        return True
    return any(word in _STATISTICS and word not in _DOUBTFUL for word in words) and all(
        word in _STATISTICS or _FILLER.fullmatch(word) for word in words
    )


def named_like_time(name: str) -> bool:
    """
    >>> [named_like_time(name) for name in ("created_at", "time_idx", "day of year", "idx", "train_time")]
    [True, True, True, False, False]
    """
    words = set(words_of(name)) - _OF_A_TIME - _NUMBERING - _UNITS
    return bool(words) and words <= {*_STAMPS, *CALENDAR, "time", "t", "period", "frame"}


def names_a_unit_of_time(name: str) -> bool:
    return not _UNITS.isdisjoint(words_of(name))
