"""Keeps the latest checkpoint where it outlives the TPU. For a large model, use a library such as Orbax."""

import json
import os
import subprocess
from pathlib import Path

FOLDER = os.environ.get("PULUMI_TPU_LOCAL_BUCKET") or os.environ["CHECKPOINTS"]
FILE = f"{FOLDER.rstrip('/')}/latest.json"


def load():
    """Gives None if there is no checkpoint. Any other trouble must not look like a fresh start."""
    if not FOLDER:
        print("Nothing is saved, so a preemption starts over. Run `pulumi config set checkpoints gs://BUCKET/run-1`.")
        return None
    if not FILE.startswith("gs://"):
        return json.loads(Path(FILE).read_text()) if Path(FILE).exists() else None
    read = subprocess.run(["gcloud", "storage", "cat", FILE], capture_output=True, text=True)
    if read.returncode == 0:
        return json.loads(read.stdout)
    if "matched no objects" in read.stderr:
        return None
    raise SystemExit(read.stderr)


def save(state):
    """A preemption can come at any moment, so the checkpoint is replaced in one step."""
    if FILE.startswith("gs://"):
        command = ["gcloud", "storage", "cp", "--no-user-output-enabled", "-", FILE]
        subprocess.run(command, input=json.dumps(state), text=True, check=True)
    elif FOLDER:
        Path(FOLDER).mkdir(parents=True, exist_ok=True)
        Path(FILE + ".new").write_text(json.dumps(state))
        os.replace(FILE + ".new", FILE)
