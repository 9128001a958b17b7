name: python-training
description: A training job on a spot TPU that resumes from its checkpoint after each preemption.
runtime:
  name: python
  options:
    toolchain: pip
    virtualenv: venv
