"""The best of 50 equal learners looks like a winner on the benchmark that chose it, and is none on fresh data."""

import fairtrial

# Each learner sees one of 50 features that are all exactly as useful.
table = fairtrial.synth("gaussian", rows=6200, features=50, noise=0.5).to_frame("rows")
train, benchmark, fresh = table[:1000], table[1000:1200], table[1200:]
learners = {column: f"linear:C=1:only={column}" for column in table.columns.drop("y")}

chosen = None
for title, test in (("benchmark", benchmark), ("fresh data", fresh)):
    result = fairtrial.run(train, target="y", test_data=test, learners=learners, metrics="accuracy", baseline="x1")
    scores = result.to_frame().set_index("name")
    chosen = chosen or scores.index[0]
    own, field = scores.loc[chosen], scores.score.mean()
    verdict = "clear of the field" if own.low > field else "one of the field"
    print(
        f"On the {title}, {chosen} has {own.score:.3f} ({own.low:.3f} to {own.high:.3f}) against {field:.3f}: {verdict}"
    )
