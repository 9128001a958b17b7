import pulumi
import pulumi_tpu as tpu

config = pulumi.Config()

v6e = tpu.QueuedResource(
    "slice",
    zone="us-east5-b",
    spot=True,
    node={
        "accelerator_type": "v6e-16",
        "runtime_version": "v2-alpha-tpuv6e",
        "network_config": {"enable_external_ips": True},
    },
)

tpu.Command(
    "train",
    tpu=v6e,
    copy={"./src": "src"},
    run="python3 -u src/train.py",
    env={"CHECKPOINT": config.require("checkpoint"), "STEPS": config.get_int("steps", 3600)},
    detach=True,
    # With neither of these, gcloud logs in.
    ssh=tpu.SshArgs(user=config.get("sshUser"), private_key=config.get_secret("sshKey")),
)

# `workers` is empty while the request waits in the queue, so `workers[0]` would raise an error.
pulumi.export("ips", v6e.workers.apply(lambda workers: [worker.external_ip for worker in workers]))
