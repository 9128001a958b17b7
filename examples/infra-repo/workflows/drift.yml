# Copy to .github/workflows/ in a repository that has this project at its root.
name: Drift

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read
  id-token: write

jobs:
  drift:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        stack: [dev, prod]
    env:
      PULUMI_BACKEND_URL: gs://${{ vars.STATE_BUCKET }}
      PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
      STACK: ${{ matrix.stack }}
    steps:
      - uses: actions/checkout@v4
      # This account has roles/tpu.viewer on the projects, and roles/storage.objectViewer on the state's bucket.
      - uses: google-github-actions/auth@v2
        with:
          workload_identity_provider: ${{ vars.WORKLOAD_IDENTITY_PROVIDER }}
          service_account: ${{ vars.VIEWER_SERVICE_ACCOUNT }}
      # The preview checks that the tools which `up` needs are there. It does not run them.
      - uses: google-github-actions/setup-gcloud@v2
      - uses: pulumi/actions@v6
      - run: npm ci
      # A refresh of a Command would log in to its workers, so only the TPUs and their claims are targets.
      - name: Check for drift
        shell: bash
        run: |
          pulumi preview --stack "$STACK" --refresh --expect-no-changes \
            --target '**tpu:QueuedResource::**' --target '**tpu:Claim::**'
