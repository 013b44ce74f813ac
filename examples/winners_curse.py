"""The best of 50 equal learners looks like a winner on the benchmark that chose it, and is none on fresh data."""

import statistics

import fairtrial

# Each learner sees one of 50 features that are all exactly as useful.
table = fairtrial.synth("gaussian", rows=6200, features=50, noise=0.5).to_frame("rows")
train, benchmark, fresh = table[:1000], table[1000:1200], table[1200:]
learners = {column: f"linear:C=1:only={column}" for column in table.columns.drop("y")}

chosen = None
for title, test in (("benchmark", benchmark), ("fresh data", fresh)):
    result = fairtrial.run(train, target="y", test_data=test, learners=learners, metrics="accuracy", baseline="x1")
    systems = result.metrics[0].systems
    chosen = chosen or systems[0].name
    winner, field = result.system(chosen), statistics.fmean(system.score for system in systems)
    verdict = "clear of the field" if winner.low > field else "one of the field"
    interval = f"{winner.low:.3f} to {winner.high:.3f}"
    print(f"On the {title}, {chosen} has {winner.score:.3f} ({interval}) against {field:.3f}: {verdict}")
