name: spot-ssh
description: One spot TPU, reachable by SSH.
runtime: nodejs
