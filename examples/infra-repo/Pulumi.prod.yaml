config:
  gcp:project: my-prod-project
  gcp:zone: us-east5-b
  gcp:defaultLabels:
    environment: prod
    team: research
  infra-repo:protect: true
  infra-repo:trainer:
    acceleratorType: v6e-64
    slices: 2
    reservation: training
    learningRate: 0.0003
