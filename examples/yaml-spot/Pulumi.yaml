name: yaml-spot
description: One spot TPU with JAX installed on it, declared in YAML.
runtime: yaml

config:
  setup:
    type: string
    default: pip install "jax[tpu]"

resources:
  box:
    type: tpu:QueuedResource
    properties:
      zones: [us-east5-b, europe-west4-a]
      spot: true
      node:
        acceleratorType: v6e-8
        runtimeVersion: v2-alpha-tpuv6e
        networkConfig:
          enableExternalIps: true
    options:
      customTimeouts:
        create: 2h

  install:
    type: tpu:Command
    properties:
      tpu: ${box}
      run: ${setup}

outputs:
  zone: ${box.zone}
  workers: ${box.workers}
