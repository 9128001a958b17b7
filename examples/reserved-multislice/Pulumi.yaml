name: reserved-multislice
description: A reserved multislice on a Shared VPC, with a service account and a data disk.
runtime: nodejs
