name: sweep
description: Fifty small TPUs, each with its own hyperparameters.
runtime: nodejs
