"""Logistic regression against a tree as the data grows. Usage: learning_curves.py bank.csv y"""

import sys

import fairtrial

path, target = sys.argv[1:3]
result = fairtrial.curve(
    path, target=target, learners=["linear", "tree"], metrics="auc", sizes=[50, 200, 800, 3200], plan="2x5"
)
print(result)
result.plot("learning_curves.svg")
