# Copy to .github/workflows/ in a repository that has this project at its root.
name: TPU job

on: workflow_dispatch

permissions:
  contents: read
  id-token: write

jobs:
  tpu:
    runs-on: ubuntu-latest
    # More than the steps' limits together, so that the clean-up gets its turn.
    timeout-minutes: 180
    env:
      # The state must outlive the runner, for a clean-up from elsewhere.
      PULUMI_BACKEND_URL: gs://${{ vars.STATE_BUCKET }}
      PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
      GOOGLE_PROJECT: ${{ vars.GOOGLE_PROJECT }}
      STACK: ci-${{ github.run_id }}-${{ github.run_attempt }}
    steps:
      - uses: actions/checkout@v4
      - uses: google-github-actions/auth@v2
        with:
          workload_identity_provider: ${{ vars.WORKLOAD_IDENTITY_PROVIDER }}
          service_account: ${{ vars.SERVICE_ACCOUNT }}
      - uses: google-github-actions/setup-gcloud@v2
      - uses: pulumi/actions@v6
      - run: npm ci

      - name: Get the TPU
        timeout-minutes: 60
        run: |
          pulumi stack init "$STACK"
          pulumi up --yes --skip-preview

      - name: Run the job
        timeout-minutes: 60
        run: |
          gcloud compute tpus tpu-vm ssh "$(pulumi stack output nodeId)" --quiet \
            --project="$(pulumi stack output project)" --zone="$(pulumi stack output zone)" \
            --command='pip install "jax[tpu]" && python3 -c "import jax; print(jax.devices())"'

      - name: Delete the TPU
        if: always()
        env:
          # A killed `up` may have left a TPU that runs but is not in the state yet. Only this stack's own is deleted.
          PULUMI_TPU_DELETE_UNTRACKED: "true"
        run: |
          pulumi cancel --yes --stack "$STACK" || true # frees the lock of a killed `up`
          pulumi destroy --yes --skip-preview --remove --stack "$STACK"
