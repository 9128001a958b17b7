name: zone-hunt
description: Queue in several regions, and keep the first TPU that is granted.
runtime: nodejs
