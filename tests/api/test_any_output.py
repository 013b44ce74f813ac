"""`compare` on any objects with a metric of one's own, on NumPy's files, and on logits."""

import contextlib
import copy
import functools
import io
import json
import re
import sqlite3
import subprocess
import sys
import threading
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from lxml import etree
from scipy import sparse, special
from sklearn import metrics as peer

from fairtrial import FairtrialError, InputError, compare, per_item

RNG = np.random.default_rng(0)
N = 12


@dataclass(eq=False)
class Tree:
    size: int


KINDS = {
    "sets": lambda size: set(range(size)),
    "masks": lambda size: np.arange(N * N).reshape(N, N) < size,
    "masks of many sizes": lambda size: np.ones((size, 2), dtype=bool),
    "boxes": lambda size: [{"box": [0, 0, size, size], "label": "cat"}] * ((size - 1) % N),
    "boxes as lists": lambda size: [[0, 0, size, size]] * 2,
    "records": lambda size: {"name": "a" * size, "tags": [size]},
    "counts": lambda size: {"a": size},
    "parses": Tree,
    "times with events": lambda size: (size, size % 2 == 0),
    "tokens": lambda size: ["the"] * size,
    "digits as text": lambda size: f"00{size}",
    "fractions": lambda size: Fraction(size, 7),
    "frames": lambda size: pd.DataFrame({"a": [size]}),
}


@pytest.mark.parametrize("make", KINDS.values(), ids=KINDS)
@pytest.mark.parametrize("whole", [False, True], ids=["of one item", "of all"])
def test_any_object_reaches_the_metric_as_it_is(make, whole):
    truth, good, bad = ([make(size + shift) for size in range(1, N + 1)] for shift in (0, 0, 1))

    def place(value, among):
        if isinstance(value, np.ndarray):
            return [at for at, one in enumerate(among) if np.array_equal(one, value) and one.dtype == value.dtype]
        if type(value) in (list, set, dict, tuple):
            return [at for at, one in enumerate(among) if one == value and type(one) is type(value)]
        return [at for at, one in enumerate(among) if one is value]

    def is_good(true, given):
        assert place(true, truth)
        assert place(given, good) or place(given, bad)
        return bool(set(place(true, truth)) & set(place(given, good)))

    metric = (lambda true, given: np.mean(list(map(is_good, true, given)))) if whole else per_item(is_good)
    result = compare({"old": bad, "new": good}, reference=truth, metrics={"good": metric}, higher="good", resamples=20)
    assert (result.system("old").score, result.system("new").score) == (0, 1)


MASKS = RNG.random((20, 20, 20)) < 0.3
SEGMENTED = {name: MASKS ^ (RNG.random(MASKS.shape) < noise) for name, noise in (("old", 0.2), ("new", 0.1))}


def dice(truth, mask):
    return 2 * (truth & mask).sum() / (truth.sum() + mask.sum())


def test_a_cube_of_masks_is_neither_runs_nor_references():
    result = compare(SEGMENTED, reference=MASKS, metrics=per_item(dice), changes=True)
    assert result.system("new").score == pytest.approx(np.mean(list(map(dice, MASKS, SEGMENTED["new"]))))
    assert result.pair("new", "old").verdict == "better"
    assert result.to_dict()["changes"]["better"] == 20
    pooled = compare(SEGMENTED, reference=MASKS, metrics=dice, resamples=50)
    assert pooled.system("old").score == pytest.approx(dice(MASKS, SEGMENTED["old"]))


@pytest.mark.parametrize("whole", [False, True])
def test_a_metric_that_edits_the_truth_does_not_spoil_it_for_the_next_system(whole):
    def matched(truth, found):
        hits = [truth.remove(box) for box in found if box in truth]
        return len(hits)

    truth, found = [[[at, 1], [at, 2]] for at in range(N)], [[[at, 2]] for at in range(N)]
    metric = (lambda *both: np.mean(list(map(matched, *both)))) if whole else per_item(matched)
    result = compare({"old": found, "new": found}, reference=truth, metrics=metric, resamples=20)
    assert [one.score for one in result.metrics[0].systems] == [1, 1]
    assert truth[0] == [[0, 1], [0, 2]]


Parse = namedtuple("Parse", "spans")
CONTAINERS = {
    "Counter": (lambda: Counter("ab"), lambda truth: truth.pop("a", 0)),
    "defaultdict": (lambda: defaultdict(list, a=[1]), lambda truth: truth["a"].pop() if truth["a"] else 0),
    "OrderedDict": (lambda: OrderedDict(a=1), lambda truth: truth.pop("a", 0)),
    "deque": (lambda: deque([[1]]), lambda truth: truth[0].pop() if truth[0] else 0),
    "masked array": (lambda: np.ma.ones(1), lambda truth: (truth.count(), truth.__setitem__(0, np.ma.masked))[0]),
    "named tuple": (lambda: Parse([1]), lambda truth: truth.spans.pop() if truth.spans else 0),
}


@pytest.mark.parametrize(("make", "use_up"), CONTAINERS.values(), ids=CONTAINERS)
@pytest.mark.parametrize("whole", [False, True], ids=["of one item", "of all"])
def test_equal_systems_stay_equal_when_a_metric_uses_up_a_container(make, use_up, whole):
    truth, found = [make() for _ in range(N)], [make() for _ in range(N)]
    metric = (lambda true, _: np.mean(list(map(use_up, true)))) if whole else per_item(lambda true, _: use_up(true))
    result = compare({"old": found, "new": found}, reference=truth, metrics={"hit": metric}, higher="hit", resamples=20)
    assert [one.score for one in result.metrics[0].systems] == [1, 1]
    assert truth == [make()] * N


class Spans(list):
    pass


@dataclass(slots=True)
class Slotted:
    size: int


def chain(length):
    return functools.reduce(lambda rest, _: Tree(rest), range(length), None)


EDITS = {
    "an attribute": (lambda: Tree(1), lambda truth: setattr(truth, "size", 0)),
    "a new mark": (lambda: Tree(1), lambda truth: setattr(truth, "_matched", True)),
    "a slot": (lambda: Slotted(1), lambda truth: setattr(truth, "size", 0)),
    "a list within": (lambda: Tree([1]), lambda truth: truth.size.clear()),
    "an array within": (lambda: Tree(np.ones(3)), lambda truth: truth.size.fill(0)),
    "an object in a list": (lambda: [Tree(1)], lambda truth: setattr(truth[0], "size", 0)),
    "a subclass": (lambda: Spans([1]), lambda truth: truth.clear()),
    "a frame": (lambda: pd.DataFrame({"a": [1]}), lambda truth: truth.update(pd.DataFrame({"a": [0]}))),
    "a sparse matrix": (lambda: sparse.eye(2, format="csr"), lambda truth: truth.data.fill(0)),
    "an element": (lambda: ElementTree.fromstring("<a><b/></a>"), lambda truth: truth.clear()),
    "compiled text": (lambda: etree.fromstring("<a><b>x</b></a>"), lambda truth: setattr(truth[0], "text", None)),
    "a generator": (lambda: (at for at in range(3)), set),
    "a masked array within": (lambda: Tree(np.ma.ones(2)), lambda truth: truth.size.__setitem__(0, np.ma.masked)),
    "a long chain": (lambda: chain(1500), lambda truth: setattr(truth, "size", None)),
}


@pytest.mark.parametrize(("make", "edit"), EDITS.values(), ids=EDITS)
@pytest.mark.parametrize("whole", [False, True], ids=["of one item", "of all"])
def test_a_metric_that_edits_another_object_is_stopped(make, edit, whole):
    def hit(truth, _):
        edit(truth)
        return 1

    metric = (lambda *both: np.mean(list(map(hit, *both)))) if whole else per_item(hit)
    with pytest.raises(FairtrialError, match=r"The metric hit changed an object.*deepcopy"):
        compare({"old": [0] * N, "new": [1] * N}, reference=[make() for _ in range(N)], metrics={"hit": metric})


def test_a_cursor_is_refused_and_its_connection_is_an_item_like_any():
    with contextlib.closing(sqlite3.connect(":memory:")) as base:
        systems = {"old": [0] * N, "new": list(range(N))}
        hit = per_item(lambda truth, given: truth.fetchall() == [(given,)])
        with pytest.raises(FairtrialError, match="Cursor, which can be read only once"):
            compare(systems, reference=[base.execute("select ?", [at]) for at in range(N)], metrics={"hit": hit})
        hit = per_item(lambda truth, given: truth[0].execute("select ?", truth[1:]).fetchall() == [(given,)])
        result = compare(systems, reference=[(base, at) for at in range(N)], metrics={"hit": hit})
    assert (result.system("old").score, result.system("new").score) == (1 / N, 1)


@pytest.mark.parametrize("query", ["drop table t", "delete from t"])
@pytest.mark.parametrize("place", ["main", "temp", "other"])
def test_an_output_that_damages_the_database_of_its_item_is_stopped(query, place):
    @per_item
    def runs(base, given):
        with contextlib.suppress(sqlite3.Error):
            return base.execute(given).fetchall() == [(1,)]
        return False

    with contextlib.closing(sqlite3.connect(":memory:")) as base:
        base.executescript(f"attach ':memory:' as other; create table {place}.t(x); insert into t values (1)")
        systems = {"old": [query] * N, "new": ["select x from t"] * N}
        with pytest.raises(FairtrialError, match="changed an object"):
            compare(systems, reference=[base] * N, metrics={"runs": runs})


@pytest.mark.parametrize("guarded", [False, True], ids=["with a scratch view", "allowing only select"])
def test_a_metric_that_leaves_a_database_as_it_was_goes_on(guarded):
    @per_item
    def runs(base, given):
        if guarded:
            base.set_authorizer(lambda action, *_: int(action not in (sqlite3.SQLITE_READ, sqlite3.SQLITE_SELECT)))
        else:
            base.executescript(f"create view v as {given}; drop view v")
        return base.execute(given).fetchall() == [(1,)]

    with contextlib.closing(sqlite3.connect(":memory:")) as base:
        base.executescript("create table t(x); insert into t values (1)")
        systems = {"old": ["select 0"] * N, "new": ["select x from t"] * N}
        result = compare(systems, reference=[base] * N, metrics={"runs": runs})
    assert (result.system("old").score, result.system("new").score) == (0, 1)


@pytest.mark.parametrize("whole", [False, True], ids=["of one item", "of all"])
def test_a_change_that_nothing_shows_is_found_by_scoring_again(whole):
    def hit(lock, given):
        return lock.acquire(blocking=False) and given == 1

    metric = (lambda *both: np.mean(list(map(hit, *both)))) if whole else per_item(hit)
    locks = [threading.Lock() for _ in range(N)]
    with pytest.raises(FairtrialError, match="another result when it was called again"):
        compare({"old": [1] * N, "new": [1] * N}, reference=locks, metrics={"hit": metric})


def test_an_open_file_may_be_read_but_not_used_up(tmp_path):
    def peeks(truth, given):
        found = truth.read()
        truth.seek(0)
        return found == given

    (tmp_path / "gold.txt").write_text("x")
    with contextlib.ExitStack() as stack:
        files = [stack.enter_context((tmp_path / "gold.txt").open()) for _ in range(N)]
        systems = {"old": ["x"] * N, "new": ["x"] * N}
        assert compare(systems, reference=files, metrics={"hit": per_item(peeks)}).system("new").score == 1
        with pytest.raises(FairtrialError, match="changed an object"):
            compare(systems, reference=files, metrics={"hit": per_item(lambda truth, given: truth.read() == given)})


def test_items_may_share_an_archive(tmp_path):
    np.savez(tmp_path / "gold.npz", **{f"k{at}": at for at in range(N)})
    with np.load(tmp_path / "gold.npz") as archive:
        hit = per_item(lambda truth, given: truth[0][truth[1]] == given)
        result = compare({"it": [0] * N}, reference=[(archive, f"k{at}") for at in range(N)], metrics={"hit": hit})
    assert result.system("it").score == 1 / N


def test_compiled_objects_that_are_only_read_are_scored():
    truth = [etree.fromstring(f"<a k='1'><b>{at}</b></a>") for at in range(N)]
    hit = per_item(lambda truth, given: truth.findtext("b") == given)
    assert compare({"it": ["0"] * N}, reference=truth, metrics={"hit": hit}).system("it").score == 1 / N


class Shape:
    @functools.cached_property
    def area(self):
        return 1


READS = {
    "a cached property": (Shape, lambda truth: truth.area),
    "a path": (lambda: Tree(Path("a", "b")), lambda truth: hash(truth.size) and len(str(truth.size))),
    "a frame": (lambda: pd.DataFrame({"a": [1], "b": ["x"]}).assign(c=2), lambda truth: truth.to_numpy().size),
    "unsorted entries": (lambda: sparse.csr_matrix(([1, 2], [1, 0], [0, 2])), lambda truth: truth.max()),
    "a copy": (lambda: Tree([1]), lambda truth: copy.deepcopy(truth).size.pop()),
    "a lock": (lambda: Tree(threading.Lock()), lambda truth: truth.size.locked()),
}


@pytest.mark.parametrize(("make", "read"), READS.values(), ids=READS)
def test_reading_an_object_is_no_edit(make, read):
    metric = per_item(lambda truth, _: read(truth))
    result = compare({"old": [0] * N}, reference=[make() for _ in range(N)], metrics=metric)
    assert result.system("old").score == read(make())


@pytest.mark.parametrize("kind", [str, Path])
def test_a_path_for_each_item_is_passed_on(kind, tmp_path):
    paths = {name: [kind(tmp_path / f"{name}{at}.npy") for at in range(len(MASKS))] for name in ("truth", "old", "new")}
    for name, masks in {"truth": MASKS, **SEGMENTED}.items():
        for path, mask in zip(paths[name], masks, strict=True):
            np.save(path, mask)
    of_files = per_item(lambda *both: dice(*map(np.load, both)))
    result = compare(paths, reference=paths.pop("truth"), metrics=of_files)
    assert result.system("old").score == pytest.approx(np.mean(list(map(dice, MASKS, SEGMENTED["old"]))))


def test_runs_of_masks_are_runs():
    runs = [SEGMENTED["old"][:9], SEGMENTED["new"][:9]]
    result = compare({"old": runs, "new": MASKS[:9]}, reference=MASKS[:9], metrics=per_item(dice))
    assert result.to_dict()["data"]["runs"] == {"old": 2}


def test_objects_without_a_metric_are_asked_for_one():
    with pytest.raises(InputError, match=r'"old", item 1 has an array of shape \(20, 20\).*function of \(truth'):
        compare(SEGMENTED, reference=MASKS)


@pytest.mark.parametrize("metric", [per_item(dice), lambda *both: np.mean(list(map(dice, *both)))], ids=["one", "all"])
def test_an_output_that_the_metric_cannot_take_is_named(metric):
    damaged = [*SEGMENTED["new"][:13], MASKS[13, :5], *SEGMENTED["new"][14:]]
    with pytest.raises(InputError, match=r'failed on "new", item 14: ValueError: operands .* Mend that item'):
        compare({"old": SEGMENTED["old"], "new": damaged}, reference=MASKS, metrics={"dice": metric})


@pytest.mark.slow
def test_the_signature_follows_the_content_of_objects():
    script = (
        "import fairtrial\n"
        "class Tree: pass\n"
        "items = [({'a', 'b', str(at)}, Tree()) for at in range(9)]\n"
        "result = fairtrial.compare({'a': items}, reference=items, metrics=fairtrial.per_item(lambda a, b: 1))\n"
        "print(result.to_dict()['signature'])"
    )
    assert len({subprocess.check_output([sys.executable, "-c", script]) for _ in range(2)}) == 1
    large = np.zeros((4, 100, 100), dtype=bool)
    changed = large.copy()
    changed[2, 50, 50] = True
    total = per_item(lambda truth, mask: 0.0)
    assert (
        len(
            {
                compare({"a": list(one)}, reference=large, metrics=total).to_dict()["signature"]
                for one in (large, changed)
            }
        )
        == 2
    )


def test_a_structured_array_keeps_its_fields():
    truth = np.array([(at % 3 > 0, at) for at in range(N)], dtype=[("event", bool), ("time", float)])
    risks = {"old": RNG.random(N), "new": RNG.random(N)}

    def among_events(true, risk):
        return risk[true["event"]].sum()

    result = compare(risks, reference=truth, metrics=among_events, resamples=20)
    assert result.system("old").score == pytest.approx(among_events(truth, risks["old"]))


@pytest.mark.parametrize("kind", [int, str])
def test_long_integers_keep_their_digits(kind, tmp_path):
    table = pd.DataFrame({"gold": 10**18 + 2 * np.arange(N), "old": 10**18 + 2 * np.arange(N) + 1})
    table.to_csv(file := tmp_path / "ids.csv", index=False)
    same = per_item(lambda truth, given: truth == given)
    assert (
        compare(table if kind is int else file, reference="gold", value="old", metrics=same).metrics[0].systems[0].score
        == 0
    )


@pytest.mark.parametrize(("kind", "error"), [(np.uint8, 20), (np.int32, 10**5), (np.int64, 4 * 10**9)])
def test_integers_do_not_wrap_round_in_a_metric(kind, error):
    truth = np.arange(N).astype(kind)
    result = compare({"old": truth + error}, reference=truth, metrics=per_item(lambda true, given: (true - given) ** 2))
    assert result.system("old").score == pytest.approx(error**2)


def test_runs_beside_a_frame_of_one_column_are_runs():
    result = compare({"old": [CLASSES, CLASSES[::-1]]}, reference=pd.DataFrame({"y": CLASSES}))
    assert result.to_dict()["data"]["runs"] == {"old": 2}


def test_a_missing_set_counts_as_an_empty_one_and_a_mask_has_no_zero():
    sets = {at: {at, at + 1} for at in range(N)}
    found = per_item(lambda truth, given: len(truth & given))
    result = compare({"old": sets | {0: None}}, reference=sets, metrics=found, missing="zero")
    assert result.system("old").score == pytest.approx(2 * (N - 1) / N)
    with pytest.raises(InputError, match="has no zero"):
        compare({"old": [*MASKS[1:], None]}, reference=MASKS, metrics=per_item(dice), missing="zero")


def test_one_answer_that_is_no_number_leaves_the_others_comparable(tmp_path):
    (table := tmp_path / "answers.csv").write_text("gold,old,new\n" + "7,7,7\n3,3,4\n" * 5 + "7,unknown,7\n")
    result = compare(table, reference="gold", metrics=per_item(lambda truth, answer: truth == answer))
    assert result.system("old").score == pytest.approx(10 / 11)


TEXTS = [[f"the {at} cat sat", f"a {at} dog sat"] for at in range(5)]
OUTPUTS = {"old": ["no"] * 5, "new": [own[1] for own in TEXTS]}


@pytest.mark.parametrize("reference", [TEXTS, list(zip(*TEXTS, strict=True)), [TEXTS[0][1:], *TEXTS[1:]]])
def test_references_may_be_whole_or_a_list_for_each_item(reference):
    assert compare(OUTPUTS, reference=reference, metrics="exact-match").system("new").score == 1


def test_references_that_could_be_read_both_ways_are_refused_and_the_remedy_works():
    outputs, square = {name: own[:2] for name, own in OUTPUTS.items()}, TEXTS[:2]
    with pytest.raises(InputError, match=r"dict\(enumerate\(references\)\)"):
        compare(outputs, reference=square, metrics="exact-match")
    assert compare(outputs, reference=dict(enumerate(square)), metrics="exact-match").system("new").score == 1
    whole, same = list(zip(*TEXTS, strict=True)), per_item(lambda truth, given: given in truth)
    with pytest.raises(InputError, match="each have 2 lists of 5 texts"):
        compare({"new": whole}, reference=whole, metrics=same)
    assert compare({"new": whole}, reference=list(zip(*whole, strict=True)), metrics=same).to_dict()["data"][
        "runs"
    ] == {"new": 2}


@pytest.mark.parametrize("layout", ["wide", "a file each", "parquet", "arrays on lines", "one array"])
def test_any_json_value_is_an_item(layout, tmp_path):
    make = KINDS["records" if "array" not in layout else "boxes"]
    each = {name: [make(size + (name == "old")) for size in range(N)] for name in ("gold", "old", "new")}
    if layout in ("wide", "parquet"):
        frame, systems, reference = pd.DataFrame({"id": range(N), **each}), tmp_path / "all", "gold"
        frame.to_parquet(systems) if layout == "parquet" else frame.to_json(systems, orient="records", lines=True)
    else:
        for name, values in each.items():
            if layout == "a file each":
                values = [{"id": at, "reference" if name == "gold" else "output": one} for at, one in enumerate(values)]
            text = json.dumps(values, indent=1) if layout == "one array" else "\n".join(map(json.dumps, values))
            (tmp_path / f"{name}.jsonl").write_text(text)
        systems, reference = [tmp_path / "old.jsonl", tmp_path / "new.jsonl"], tmp_path / "gold.jsonl"

    def same(truth, given):
        assert type(truth) is type(given) is type(make(1))
        return repr(truth) == repr(given)

    result = compare(systems, reference=reference, metrics=per_item(same))
    assert (result.system("old").score, result.system("new").score) == (0, 1)


CLASSES = np.arange(90) % 3
LOGITS = {name: np.eye(3)[CLASSES] * skill + RNG.normal(size=(90, 3)) for name, skill in (("old", 1), ("new", 3))}


def of_softmax(logits, truth=CLASSES):
    chances, labels = special.softmax(logits, axis=1), range(logits.shape[1])
    return [peer.accuracy_score(truth, logits.argmax(axis=1)), peer.log_loss(truth, chances, labels=labels)]


def found(result, system="old"):
    return [one.score for metric in result.metrics for one in metric.systems if one.name == system]


@pytest.mark.parametrize("layout", ["npy", "npz", "labels in each", "all in one", "one-hot", "compressed"])
def test_logits_in_numpy_s_files(layout, tmp_path, command):
    arrays, ending = {"gold": np.eye(3)[CLASSES] if layout == "one-hot" else CLASSES, **LOGITS}, "npz"
    for name, array in arrays.items():
        if layout in ("npy", "one-hot"):
            np.save(tmp_path / f"{name}.{(ending := 'npy')}", array)
        elif layout == "labels in each":
            np.savez(tmp_path / name, logits=array, labels=CLASSES, seed=3)
        else:
            (np.savez_compressed if layout == "compressed" else np.savez)(tmp_path / name, array)
    np.savez(tmp_path / "all", **arrays)
    files = [tmp_path / "all.npz"] if layout == "all in one" else [tmp_path / f"{name}.{ending}" for name in LOGITS]
    reference = {"all in one": "gold", "labels in each": "labels"}.get(layout, tmp_path / f"gold.{ending}")
    said = command("compare", *files, "--ref", reference).words
    assert said.startswith("new is better than old on accuracy")
    assert "The outputs of old and new were read as logits, whose softmax gives the probabilities." in said.replace(
        "old, new", "old and new"
    )
    assert found(compare(files, reference=reference, metrics="accuracy,log-loss")) == pytest.approx(
        of_softmax(LOGITS["old"])
    )


@pytest.mark.parametrize(
    "form",
    [
        lambda logits: special.log_softmax(logits, axis=1),
        lambda logits: 100 * special.softmax(logits, axis=1),
        lambda logits: logits + 50,
        lambda logits: special.softmax(logits, axis=1) - 1e-9 * (logits == logits.min()),
        lambda logits: [str(row) for row in logits.tolist()],
        lambda logits: pd.DataFrame(logits[:, ::-1], columns=["2", "1", "0"]),
    ],
    ids=["logarithms", "percentages", "all positive", "rounding", "saved lists", "named columns"],
)
def test_other_forms_of_the_same_beliefs_score_the_same(form):
    result = compare({"old": form(LOGITS["old"])}, reference=CLASSES, metrics="accuracy,log-loss")
    assert found(result) == pytest.approx(of_softmax(LOGITS["old"]))


def test_columns_are_matched_to_the_classes_or_refused():
    frame = pd.DataFrame(LOGITS["old"], columns=["p0", "p1", "p2"]).iloc[:, [2, 0, 1]]
    wanted = pytest.approx(of_softmax(LOGITS["old"]))
    assert found(compare({"old": frame}, reference=CLASSES, metrics="accuracy,log-loss")) == wanted
    saved = pd.DataFrame({"label": CLASSES, **{name: list(map(str, own.tolist())) for name, own in LOGITS.items()}})
    assert found(compare(saved, reference="label", metrics="accuracy,log-loss")) == wanted
    with pytest.raises(InputError, match="Name the columns by their classes"):
        compare({"old": frame.set_axis(["low", "medium", "high"], axis=1)}, reference=CLASSES)


def test_the_test_set_may_lack_one_of_a_model_s_classes():
    logits, truth = LOGITS["old"][CLASSES != 1], CLASSES[CLASSES != 1]
    result = compare({"old": logits}, reference=truth, metrics="accuracy,log-loss")
    assert found(result) == pytest.approx(of_softmax(logits, truth))


def test_one_logit_scores_two_classes():
    truth, logit = CLASSES == 1, LOGITS["old"][:, 1] - 0.5
    result = compare({"old": logit}, reference=truth, metrics="accuracy,brier,auc", resamples=20)
    wanted = [np.mean((logit > 0) == truth), peer.brier_score_loss(truth, special.expit(logit))]
    assert found(result) == pytest.approx([*wanted, peer.roc_auc_score(truth, logit)])


@pytest.mark.parametrize(
    ("truth", "given"),
    [
        (CLASSES == 1, np.where(CLASSES == 1, 0.9, 0.1) - np.arange(90) / 800),
        (CLASSES, np.argsort(-LOGITS["new"], axis=1)),
        (CLASSES, np.eye(3)[CLASSES] * 1.3 - 0.1),
    ],
    ids=["a linear model's", "ranked classes", "rows that go below 0"],
)
def test_numbers_that_are_not_plainly_logits_are_refused(truth, given):
    with pytest.raises(InputError, match="logits"):
        compare({"old": given}, reference=truth, metrics="accuracy,log-loss")


class Planted:
    def __reduce__(self):
        return pytest.fail, ("the pickle was opened",)


def saved(save, *arrays, **named):
    save(file := io.BytesIO(), *arrays, **named)
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (saved(np.save, np.array([Planted()] * 3)), "holds Python objects"),
        (saved(np.savez, a=np.array([Planted()] * 3)), "holds Python objects"),
        (saved(np.save, LOGITS["old"])[:-9], "damaged NumPy file"),
        (saved(np.savez_compressed, LOGITS["old"])[:-99], "damaged NumPy file"),
        (saved(np.save, 3.0), "no array of items"),
        (saved(np.savez, logits=LOGITS["old"], names=["a", "b", "c"]), "logits has 90, names has 3.*--value"),
        (saved(np.save, LOGITS["old"][:, :2]), "item 1 has 2 numbers, and needs 3"),
    ],
    ids=range(7),
)
def test_an_array_file_that_cannot_be_used_says_why(content, said, tmp_path, command):
    (tmp_path / "old.npy").write_bytes(content)
    np.save(tmp_path / "gold.npy", CLASSES)
    outcome = command("compare", tmp_path / "old.npy", "--ref", tmp_path / "gold.npy")
    assert outcome.status == 2
    assert re.search(said, outcome.err)
