"""Ridge's penalty: training error, validation error, the tuned choice, and the refit on all rows."""

import fairtrial

table = fairtrial.synth("linear", rows=80, irrelevant=35, noise=2).to_frame("rows")
result = fairtrial.sweep(table, target="y", learner="ridge", vary="lambda=1e-3..1e2:6")
print(result, end="\n\n")

points = result.to_frame("points")
for penalty, validation in zip(points["params.lambda"], points["score"], strict=True):
    fitted = fairtrial.curve(table, target="y", learners=f"ridge:lambda={penalty}", sizes=[64])
    training = fitted.to_frame("points")["train_score"].item()
    print(f"lambda {penalty:<6g} training rmse {training:.2f}  validation rmse {validation:.2f}")

refit = fairtrial.run(table, target="y", learners="ridge", save_model="ridge.pkl").to_dict()["model"]
print(f"Refitted on {refit['rows']} rows with lambda {refit['chosen']['lambda']}")
