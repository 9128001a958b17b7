name: worker-setup
description: A set-up command on every worker, run again on each new TPU.
runtime: nodejs
