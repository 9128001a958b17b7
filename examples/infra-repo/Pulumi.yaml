name: infra-repo
description: TPUs as a component, with a stack for each environment and a preview on each pull request.
runtime: nodejs
