"""`arena` against Evalica's bootstrap and its growth, and what `race` saves in calls and in waiting."""

import asyncio
import time

import numpy as np
import pandas as pd
from scipy import special

import fairtrial
from benchmarks.calibration.cells import DATA
from benchmarks.speed.timing import RELEASE, command, cost, in_turns, process, ratio, released


def arena():
    """It needs `pip install evalica`. Its percentile intervals are its quickest."""
    import evalica

    table = pd.read_csv(DATA / "evals/llmfao/crowd-comparisons.csv")
    winners = table.winner.map({"left": evalica.Winner.X, "right": evalica.Winner.Y, "tie": evalica.Winner.Draw})
    battles = (table.left.tolist(), table.right.tolist(), winners.tolist())
    (theirs, *ours), _ = in_turns(
        lambda: evalica.bootstrap(evalica.bradley_terry, *battles, n_resamples=1000, bootstrap_method="percentile"),
        lambda: fairtrial.arena(table),
        lambda: fairtrial.arena(table, group="prompt"),
    )
    for how, seconds in zip(("", " by prompt"), ours, strict=True):
        ratio(f"59 systems, 8,931 battles: Evalica's bootstrap of 1,000, against `arena`{how}", theirs, seconds)


def write_votes(file, systems, n):
    rng = np.random.default_rng(0)
    names, strengths = np.array([f"model-{at}" for at in range(systems)]), rng.normal(0, 0.7, systems)
    left = rng.integers(systems, size=n)
    right = (left + rng.integers(1, systems, size=n)) % systems
    won = rng.random(n) < special.expit(strengths[left] - strengths[right])
    winner = np.where(rng.random(n) < 0.2, "tie", np.where(won, "model_a", "model_b"))
    columns = {"model_a": names[left], "model_b": names[right], "winner": winner}
    pd.DataFrame(columns | {"prompt": rng.integers(n // 300, size=n)}).to_csv(file, index=False)


def arena_report(folder):
    write_votes(folder / "votes.csv", 300, 100_000)
    run = ("-m", "fairtrial", "arena", folder / "votes.csv", "--force", "--out")
    (theirs, ours), _ = in_turns(released(*run, folder / "before"), command(*run, folder / "now"))
    ratio(f"`arena --out`, 300 systems, 100,000 battles, against commit {RELEASE}", theirs, ours)


def arena_growth(folder):
    for n in (100_000, 1_000_000):
        write_votes(folder / "votes.csv", 200, n)
        for flags in ((), ("--group", "prompt", "--covariate", "position")):
            job = f"`{' '.join(['arena', *flags])}`, 200 systems, {n:,} battles"
            cost(job, process("-m", "fairtrial", "arena", folder / "votes.csv", *flags))


def race_jobs():
    """Two equal systems on 240 items. A call waits from 25 to 75 ms."""
    waits = np.random.default_rng(0).uniform(0.025, 0.075, 240)

    def plain(item):
        time.sleep(waits[item])
        return item % 2

    async def awaiting(item):
        await asyncio.sleep(waits[item])
        return item % 2

    for kind, system in (("plain", plain), ("async", awaiting)):
        systems = {"a": system, "b": system}
        (one, many), _ = in_turns(
            *(lambda jobs=jobs, systems=systems: fairtrial.race(systems, range(240), jobs=jobs) for jobs in (1, 16))
        )
        ratio(f"480 waiting calls of {kind} functions: `race` with 1 job, against 16", one, many)


def leaderboards():
    counts = pd.read_csv(DATA / "evals/cruxeval/counts.csv.gz")
    counts = counts.assign(run=counts.model + " " + counts.temperature.astype(str), score=counts.correct / counts.n)
    return {
        "SWE-bench": pd.read_csv(DATA / "outputs/swe-bench/resolved.csv", index_col=0),
        "CRUXEval": counts.pivot(index="task_id", columns="run", values="score"),
    }


def race_savings():
    for name, table in leaderboards().items():
        results = [fairtrial.race(table.to_dict("list"), seed=seed) for seed in range(100)]
        shares = np.array([result.to_dict()["calls"] for result in results]) / table.size
        kept = sum(table.mean().idxmax() in result.best for result in results)
        used = f"{shares.mean():.1%} ({shares.min():.0%} to {shares.max():.0%})"
        print(f"| {name} | {table.shape[1]} | {len(table)} | {used} | {kept} |", flush=True)
