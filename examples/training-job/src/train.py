"""Fits y = 3x by gradient descent. It stands in for a real model, and resumes the way one must."""

import json
import os
import subprocess
import time

CHECKPOINT = os.environ["CHECKPOINT"]  # A gs:// object, or a file on storage that outlives the TPU.
STEPS = int(os.environ["STEPS"])
WORKER = int(os.environ["PULUMI_TPU_WORKER"])
STEPS_PER_CHECKPOINT = 5


def load():
    """The last checkpoint, or None if there is none. Any other trouble must not look like a fresh start."""
    if not CHECKPOINT.startswith("gs://"):
        if not os.path.exists(CHECKPOINT):
            return None
        with open(CHECKPOINT) as file:
            return json.load(file)
    read = subprocess.run(["gcloud", "storage", "cat", CHECKPOINT], capture_output=True, text=True)
    if "matched no objects" in read.stderr:
        return None
    if read.returncode != 0:
        raise SystemExit(read.stderr)
    return json.loads(read.stdout)


def save(state):
    """A preemption can come at any moment, so the checkpoint is replaced in one step."""
    if CHECKPOINT.startswith("gs://"):
        command = ["gcloud", "storage", "cp", "--no-user-output-enabled", "-", CHECKPOINT]
        subprocess.run(command, input=json.dumps(state), text=True, check=True)
        return
    with open(CHECKPOINT + ".new", "w") as file:
        json.dump(state, file)
    os.replace(CHECKPOINT + ".new", CHECKPOINT)


state = load() or {"step": 0, "weight": 0.0}
print(f"Worker {WORKER} starts at step {state['step']}.")
while state["step"] < STEPS:
    time.sleep(0.2)
    error = state["weight"] - 3
    state = {"step": state["step"] + 1, "weight": state["weight"] - 0.1 * error}
    if WORKER == 0 and (state["step"] % STEPS_PER_CHECKPOINT == 0 or state["step"] == STEPS):
        save(state)
        print(f"Saved step {state['step']}, with loss {error**2:.4f}.")
print(f"Worker {WORKER} is done.")
