"""Lasso on all 2,002 terms of a degree-9 polynomial in 5 inputs, of which the truth uses 4."""

import pickle
from pathlib import Path

from sklearn.linear_model import Lasso
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

import fairtrial

problem = fairtrial.synth("polynomial", rows=400, degree=3, terms=4, noise=0.1, out="polynomial.csv")
lasso = fairtrial.Tuned(make_pipeline(PolynomialFeatures(9), Lasso()), {"lasso__alpha": [0.1, 0.01, 0.003]})
print(
    fairtrial.run(
        "polynomial.csv", target="y", learners={"lasso": lasso, "linear": "linear"}, plan=5, save_model="lasso.pkl"
    )
)

terms, model = pickle.loads(Path("lasso.pkl").read_bytes()).estimator
found = {
    name: round(size, 1)
    for name, size in zip(terms.get_feature_names_out(), model.coef_.tolist(), strict=True)
    if abs(size) > 0.5
}
print(f"\nOf {len(model.coef_):,} terms")
print("true: ", {name: round(size, 1) for name, size in problem.to_dict()["truth"]["coefficients"].items()})
print("found:", found)
