"""`compare` on large tables of scores, against scripts that do little more than read them."""

import numpy as np
import pandas as pd

from benchmarks.speed.outputs import COMPARE
from benchmarks.speed.timing import command, in_turns

_T_TEST = """
import sys, pandas as pd
from scipy.stats import ttest_rel
table = pd.read_csv(sys.argv[1])
print(ttest_rel(table["old"], table["new"]))
"""
_PIVOT = """
import sys, pandas as pd
pd.read_csv(sys.argv[1]).pivot(index="item", columns="model", values="score")
"""


def beside(job, script, file, *flags):
    (theirs, ours), ((_, lean), (_, memory)) = in_turns(command("-c", script, file), command(*COMPARE, file, *flags))
    cells = f"{theirs:.2g} s, {lean:.0f} MB | {ours:.2g} s, {memory:.0f} MB | {ours / theirs:.1f}, {memory / lean:.1f}"
    print(f"| {job} | {cells} |", flush=True)


def means(folder):
    rng, n = np.random.default_rng(0), 1_000_000
    scores = rng.normal(size=n) + rng.normal(size=(2, n))
    for kind, ids, (old, new) in (
        ("scores of 6 decimals", np.arange(n), scores.round(6)),
        ("scores of 17 digits", np.arange(n), scores),
        ("right or wrong, ids of text", np.char.add("q", np.arange(n).astype(str)), (scores > 0).astype(int)),
    ):
        pd.DataFrame({"id": ids, "old": old, "new": new}).to_csv(folder / "means.csv", index=False)
        beside(f"2 systems on 1,000,000 items, {kind}", _T_TEST, folder / "means.csv")


def long_table(folder):
    rng = np.random.default_rng(0)
    model, item = np.indices((20, 50_000)).reshape(2, -1)
    chance = 0.6 * rng.random(50_000)[item] + 0.3 * rng.random(len(item)) + model / 400
    names = {"model": model, "task": item % 25, "item": item}
    table = pd.DataFrame({name: np.char.add(f"{name}-", codes.astype(str)) for name, codes in names.items()})
    for kind, scores in (("4 decimals", chance.round(4)), ("right or wrong", (rng.random(len(item)) < chance) * 1)):
        table.assign(score=scores).to_csv(folder / "long.csv", index=False)
        beside(f"20 systems on 50,000 items in 25 tasks, {kind}", _PIVOT, folder / "long.csv", "--by", "task")
