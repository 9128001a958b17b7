"""A linear model in JAX. Each chip of each host gets a part of the batch, and all hold the same weights."""

import os

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import multihost_utils
from jax.sharding import Mesh, NamedSharding, PartitionSpec

FEATURES = 8
ROWS_PER_DEVICE = 128
LEARNING_RATE = 0.02
TRUE_WEIGHTS = np.arange(FEATURES, dtype=np.float32)


def join_hosts():
    """On a TPU, JAX finds the other hosts itself. The emulator's workers are processes on one machine's CPU."""
    if "PULUMI_TPU_LOCAL_WORKER" not in os.environ:
        jax.distributed.initialize()
        return
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_cpu_collectives_implementation", "gloo")
    workers = os.environ["PULUMI_TPU_WORKERS"].split(",")
    address = f"{workers[0]}:8476"
    index = int(os.environ["PULUMI_TPU_WORKER"])
    jax.distributed.initialize(address, len(workers), index, coordinator_bind_address=address)


@jax.jit
def update(weights, inputs, targets):
    loss, gradient = jax.value_and_grad(lambda w: jnp.mean((inputs @ w - targets) ** 2))(weights)
    return weights - LEARNING_RATE * gradient, loss


class Model:
    def __init__(self):
        join_hosts()
        mesh = Mesh(np.array(jax.devices()), ["batch"])
        self.whole = NamedSharding(mesh, PartitionSpec())
        self.split = NamedSharding(mesh, PartitionSpec("batch"))
        self.is_first_host = jax.process_index() == 0

    def describe(self):
        return f"{jax.device_count()} {jax.default_backend()} devices of {jax.process_count()} hosts"

    def restore(self, saved):
        """Gives the step. All hosts take the checkpoint that the first has read, so they agree."""
        saved = saved or {"step": 0, "weights": [0.0] * FEATURES}
        step, weights = multihost_utils.broadcast_one_to_all((saved["step"], np.float32(saved["weights"])))
        self.state = jax.make_array_from_process_local_data(self.whole, weights)
        return int(step)

    def train_step(self, step):
        """Gives the loss. A batch depends only on the step and the host, so a resumed run sees the same data."""
        random = np.random.default_rng([step, jax.process_index()])
        inputs = random.standard_normal((ROWS_PER_DEVICE * jax.local_device_count(), FEATURES), np.float32)
        batch = [jax.make_array_from_process_local_data(self.split, part) for part in (inputs, inputs @ TRUE_WEIGHTS)]
        self.state, loss = update(self.state, *batch)
        return float(loss)

    def weights(self):
        return np.asarray(self.state.addressable_data(0)).tolist()
