# Copy to .github/workflows/ in a repository that has this project at its root.
name: TPU job

on: workflow_dispatch

permissions:
  contents: read
  id-token: write

env:
  # The state must outlive the runner, for the clean-up.
  PULUMI_BACKEND_URL: gs://${{ vars.STATE_BUCKET }}
  PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
  GOOGLE_PROJECT: ${{ vars.GOOGLE_PROJECT }}
  STACK: ci-${{ github.run_id }}

jobs:
  tpu:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - uses: google-github-actions/auth@v3
        with:
          workload_identity_provider: ${{ vars.WORKLOAD_IDENTITY_PROVIDER }}
          service_account: ${{ vars.SERVICE_ACCOUNT }}
      - uses: google-github-actions/setup-gcloud@v3
      - uses: pulumi/actions@v7
      - run: npm ci

      - name: Get the TPU
        timeout-minutes: 60
        run: |
          pulumi stack select --create "$STACK"
          pulumi up --yes --skip-preview

      - name: Run the job
        timeout-minutes: 60
        run: |
          gcloud compute tpus tpu-vm ssh "$(pulumi stack output nodeId)" --quiet \
            --project="$(pulumi stack output project)" --zone="$(pulumi stack output zone)" \
            --command='pip install "jax[tpu]" && python3 -c "import jax; print(jax.devices())"'

  # A job of its own, as GitHub kills a cancelled job after five minutes, and a delete can take longer.
  clean-up:
    needs: tpu
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - uses: google-github-actions/auth@v3
        with:
          workload_identity_provider: ${{ vars.WORKLOAD_IDENTITY_PROVIDER }}
          service_account: ${{ vars.SERVICE_ACCOUNT }}
      - uses: pulumi/actions@v7
      - run: npm ci

      - name: Delete the TPU
        env:
          # A killed `up` may have left a TPU that runs but is not in the state yet. Only this stack's own is deleted.
          PULUMI_TPU_DELETE_UNTRACKED: "true"
        run: |
          pulumi cancel --yes --stack "$STACK" || true # frees the lock of a killed `up`
          pulumi destroy --yes --skip-preview --remove --stack "$STACK"
