name: training-job
description: A training job on a spot TPU that resumes from its checkpoint after each preemption.
runtime: nodejs
