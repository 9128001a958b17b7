"""Stands in for a trial: fits a slope by gradient descent, and writes the last loss to out/result.json."""

import argparse
import json
import pathlib
import random

parser = argparse.ArgumentParser()
parser.add_argument("--learning-rate", type=float, required=True)
parser.add_argument("--seed", type=int, required=True)
args = parser.parse_args()

random.seed(args.seed)
slope = 0.0
for step in range(100):
    x = random.uniform(-1, 1)
    error = slope * x - 3 * x
    slope -= args.learning_rate * 2 * error * x

result = {"learning_rate": args.learning_rate, "seed": args.seed, "loss": (slope - 3) ** 2}
print(result)
pathlib.Path("out").mkdir(exist_ok=True)
pathlib.Path("out/result.json").write_text(json.dumps(result) + "\n")
