"""Takes the place of model.py on the emulator's workers if this machine has no JAX. It is slow, so that you can watch."""

import os
import time


class Model:
    is_first_host = os.environ["PULUMI_TPU_WORKER"] == "0"

    def describe(self):
        return "plain Python, as JAX is not installed here"

    def restore(self, saved):
        saved = saved or {"step": 0, "weights": [0.0]}
        [self.weight] = saved["weights"]
        return saved["step"]

    def train_step(self, step):
        time.sleep(0.1)
        error = self.weight - 3
        self.weight -= 0.02 * error
        return error**2

    def weights(self):
        return [self.weight]
