"""Runs on every worker. It resumes from the last checkpoint, as a job on a spot TPU must."""

import importlib.util
import json
import os
from pathlib import Path

import checkpoint

if "PULUMI_TPU_LOCAL_WORKER" in os.environ and not importlib.util.find_spec("jax"):
    from stand_in import Model
else:
    from model import Model

STEPS = int(os.environ["STEPS"])
STEPS_PER_CHECKPOINT = 10

model = Model()
first_step = model.restore(checkpoint.load())
print(f"Starting at step {first_step}, on {model.describe()}.")

for step in range(first_step + 1, STEPS + 1):
    loss = model.train_step(step)
    if model.is_first_host and (step % STEPS_PER_CHECKPOINT == 0 or step == STEPS):
        checkpoint.save({"step": step, "weights": model.weights()})
        print(f"step {step}: loss {loss:.4f}")

if model.is_first_host:
    Path("out").mkdir(exist_ok=True)
    Path("out/weights.json").write_text(json.dumps(model.weights()))
print("Done.")
