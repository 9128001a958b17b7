config:
  gcp:project: my-dev-project
  gcp:zone: us-east5-b
  gcp:defaultLabels:
    environment: dev
    team: research
  infra-repo:trainer:
    acceleratorType: v6e-8
    spot: true
    learningRate: 0.001
