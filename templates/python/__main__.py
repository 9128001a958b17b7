import pulumi
import pulumi_tpu as tpu

config = pulumi.Config()

machine = tpu.QueuedResource(
    "tpu",
    zone="us-east5-b",
    spot=True,
    node={"accelerator_type": "v6e-16", "network_config": {"enable_external_ips": True}},
)

# This runs on each new TPU. The emulator's workers are your own machine, so nothing is installed there.
setup = tpu.Command(
    "setup",
    tpu=machine,
    copy={"./job/requirements.txt": "requirements.txt"},
    run='[ -n "$PULUMI_TPU_LOCAL_WORKER" ] || python3 -m pip install -r requirements.txt',
)

# This starts on all workers after the set-up, and again after a preemption or an edit in ./job.
tpu.Command(
    "train",
    tpu=machine,
    triggers=[setup.run_id],
    copy={"./job": "job"},
    run="python3 job/train.py",
    env={"CHECKPOINTS": config.get("checkpoints", ""), "STEPS": config.get_int("steps", 200)},
    fetch={"out": "./results"},
    detach=True,
)
