"""`compare` against sacreBLEU and scipy.stats.bootstrap, and the growth of `compare` and `audit`."""

import numpy as np
import pandas as pd

from benchmarks.calibration.cells import DATA
from benchmarks.speed.timing import command, cost, in_turns, process, ratio

COMPARE = ("-m", "fairtrial", "compare")
_PEER = """
import sys, time, pandas as pd
from scipy import stats
from sklearn import metrics
table = pd.read_csv(sys.argv[1])
score = metrics.roc_auc_score if sys.argv[2] == "auc" else lambda *pair: metrics.f1_score(*pair, average="macro")
columns = [table[name].to_numpy() for name in ("gold", "a", "b")]
gap = lambda gold, a, b: score(gold, a) - score(gold, b)
stats.bootstrap(columns, gap, paired=True, vectorized=False, n_resamples=int(sys.argv[3]), batch=10,
    method="percentile")
"""
_ROUGE_PEER = """
import sys
from rouge_score.rouge_scorer import RougeScorer
scorer = RougeScorer(["rouge1", "rouge2", "rougeL"])
references, *systems = (open(path).readlines() for path in sys.argv[1:])
[scorer.score(*pair) for outputs in systems for pair in zip(references, outputs)]
"""


def translation():
    folder = DATA / "outputs/wmt24-en-de"
    files, reference = sorted(folder.glob("systems/*")), folder / "refA.txt"
    (theirs, ours), _ = in_turns(
        command("-m", "sacrebleu", reference, "-i", *files, "-m", "bleu", "chrf", "--paired-ar", "-f", "text"),
        command(*COMPARE, *files, "--ref", reference, "--metric", "bleu,chrf"),
    )
    ratio("12 WMT24 systems, BLEU and chrF: `sacrebleu --paired-ar`, 11 pairs, against all 66", theirs, ours)


def edit_rate():
    folder = DATA / "outputs/wmt24-en-de"
    system, reference = folder / "systems/GPT-4.txt", folder / "refA.txt"
    (theirs, ours), _ = in_turns(
        command("-m", "sacrebleu", reference, "-i", system, "-m", "ter"),
        command(*COMPARE, system, "--ref", reference, "--metric", "ter"),
    )
    ratio("TER of one WMT24 system: `sacrebleu`, against the score with its interval", theirs, ours)


def rouge(folder):
    """Two systems of 5,000 summaries. Each copy of a REALSumm item loses a tenth of its words, so that none repeats."""
    rng, files = np.random.default_rng(0), [folder / f"{name}.txt" for name in ("ref", "bart", "t5_11B")]
    for file in files:
        lines = (DATA / "evals/realsumm" / file.name).read_text().splitlines() * 50
        kept = ([word for word in line.split() if rng.random() > 0.1] for line in lines)
        file.write_text("".join(" ".join(words) + "\n" for words in kept))
    (theirs, ours), _ = in_turns(
        command("-c", _ROUGE_PEER, *files),
        command(*COMPARE, *files[1:], "--ref", files[0], "--metric", "rouge1,rouge2,rougeL"),
    )
    ratio("ROUGE-1, -2 and -L of 10,000 summaries: `rouge-score`, against the whole comparison", theirs, ours)

    from rouge_score.rouge_scorer import RougeScorer

    from fairtrial import compare

    names = ["rouge1", "rouge2", "rougeL"]
    scorer, (references, *systems) = RougeScorer(names), (file.read_text().splitlines() for file in files)
    (theirs, ours), _ = in_turns(
        lambda: [scorer.score(*pair) for outputs in systems for pair in zip(references, outputs, strict=True)],
        lambda: compare(dict(zip("ab", systems, strict=True)), reference=references, metrics=names),
    )
    ratio("the same as calls from Python, with both libraries loaded", theirs, ours)


def samples(folder):
    rng, path = np.random.default_rng(0), folder / "samples.csv"
    system, item, sample = np.indices((50, 1000, 20)).reshape(3, -1)
    passed = rng.random(len(item)) < rng.beta(0.5, 0.5, 1000)[item] * (0.7 + system / 200)
    names = {"model": np.char.add("model-", system.astype(str)), "task_id": np.char.add("Task/", item.astype(str))}
    pd.DataFrame(names | {"sample": sample, "passed": passed}).to_csv(path, index=False)
    cost(
        "`compare`, pass@1 and pass@10, 50 systems by 1,000 items by 20 samples",
        process(*COMPARE, path, "--system", "model", "--metric", "pass@1,pass@10"),
    )


def corners(folder):
    rng = np.random.default_rng(0)
    skill, names = np.arange(200) / 500, [f"s{at}" for at in range(200)]
    right = rng.random((1000, 1)) + rng.normal(0, 0.2, (1000, 200)) < 0.4 + skill
    pd.DataFrame(right.astype(int), columns=names).to_csv(folder / "right.csv", index=False)
    scores = (rng.uniform(0.6, 0.9, (50, 1)) + rng.normal(skill / 8, 0.02, (50, 200))).round(3)
    pd.DataFrame(scores, [f"d{at}" for at in range(50)], names).to_csv(folder / "ranks.csv", index_label="dataset")
    jobs = {
        f"{metric} of two systems on 100,000 items": (
            *(*COMPARE, predictions(folder, metric, 100_000), "--metric", metric),
            *("--ignore" if metric == "median" else "--ref", "gold"),
        )
        for metric in ("median", "average-precision", "spearman")
    }
    jobs["all pairs of 200 systems on 1,000 right-or-wrong items"] = (*COMPARE, folder / "right.csv")
    jobs["`rank` of 200 systems on 50 data sets"] = ("-m", "fairtrial", "rank", folder / "ranks.csv")
    for job, arguments in jobs.items():
        (seconds,), _ = in_turns(command(*arguments))
        print(f"| {job} | {seconds:.3g} s |", flush=True)


def predictions(folder, metric, n):
    rng, path = np.random.default_rng(0), folder / f"{metric}-{n}.csv"
    gold = rng.integers(10 if metric == "f1-macro" else 2, size=n)
    if metric == "f1-macro":
        systems = np.where(rng.random((2, n)) < 0.8, gold, rng.integers(10, size=(2, n)))
    else:
        systems = (gold + rng.normal(size=(2, n))).round(6)
    pd.DataFrame({"gold": gold, "a": systems[0], "b": systems[1]}).to_csv(path, index=False)
    return path


def bootstrap(folder):
    """The peer's 10,000 resamples would take minutes, so its time is extrapolated from 10 and 110."""
    for metric in ("f1-macro", "auc"):
        path = predictions(folder, metric, 100_000)
        (few, more, ours), _ = in_turns(
            *(command("-c", _PEER, path, metric, count) for count in ("10", "110")),
            command(*COMPARE, path, "--ref", "gold", "--metric", metric),
        )
        ratio(
            f"{metric} on 100,000 items: `scipy.stats.bootstrap` with scikit-learn's metric",
            few + (more - few) / 100 * 9990,
            ours,
        )


def growth(folder):
    for metric in ("f1-macro", "auc", "mean", "median"):
        flags = ("--ignore" if metric in ("mean", "median") else "--ref", "gold")
        for n in (100_000, 1_000_000):
            cost(
                f"`compare`, {metric}, {n:,} items",
                process(*COMPARE, predictions(folder, metric, n), "--metric", metric, *flags),
            )


def audit(folder):
    """Lines of 20 words, drawn by their frequency in LibriSpeech."""
    words = np.array(
        [word for line in (DATA / "outputs/librispeech/ref.tsv").read_text().splitlines() for word in line.split()[1:]],
        dtype=object,
    )
    rng = np.random.default_rng(0)
    for name, count in (("test", 10_000), ("100,000", 100_000), ("1,000,000", 1_000_000)):
        (folder / name).write_text("".join(" ".join(line) + "\n" for line in rng.choice(words, (count, 20))))
        if name != "test":
            cost(
                f"`audit`, {name} training lines against 10,000",
                process("-m", "fairtrial", "audit", folder / name, folder / "test"),
            )
