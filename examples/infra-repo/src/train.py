"""Stands in for a trainer: it prints a line each minute, for an hour."""

import os
import time

for step in range(60):
    print(f"Step {step}, at a learning rate of {os.environ['LEARNING_RATE']}.")
    time.sleep(60)
