name: pulumi-tpu
description: One small TPU, to try the library from its own repository.
runtime: nodejs
main: stack/index.ts
