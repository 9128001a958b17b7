name: flex-start-ci
description: A flex-start TPU for one CI job, which is surely gone afterwards.
runtime: nodejs
