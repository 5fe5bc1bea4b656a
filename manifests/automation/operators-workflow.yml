# An example for a GitOps repository: save it as .github/workflows/operators.yaml.
#
# Variables: WAVEGATE_SOURCE, where pip finds wavegate (git+https://HOST/PATH@TAG), and INDEX_IMAGE, the catalog's image.
# Secret: PULL_SECRET, the auth.json that may pull it. Pull requests from forks do not get it.
# Let Actions create pull requests in the repository's settings. Those start no workflow, so the bump lints itself.
name: operators

on:
  pull_request:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  lint:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: redhat-actions/openshift-tools-installer@v1
        with:
          oc: "4"
      - name: Get wavegate and the catalog
        env:
          SOURCE: ${{ vars.WAVEGATE_SOURCE }}
          INDEX_IMAGE: ${{ vars.INDEX_IMAGE }}
          PULL_SECRET: ${{ secrets.PULL_SECRET }}
        run: |
          pipx install "$SOURCE"
          cd "$RUNNER_TEMP" && mkdir catalog && printenv PULL_SECRET > auth.json
          oc image extract "$INDEX_IMAGE" --registry-config auth.json --filter-by-os linux/amd64 --path /configs/:catalog
      - name: Check each pin, and the route to it
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: wavegate lint . --catalog "redhat-operators=$RUNNER_TEMP/catalog" --base "$BASE"

  bump:
    if: github.event_name != 'pull_request'
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
      - uses: redhat-actions/openshift-tools-installer@v1
        with:
          oc: "4"
      - name: Get wavegate and the catalog
        env:
          SOURCE: ${{ vars.WAVEGATE_SOURCE }}
          INDEX_IMAGE: ${{ vars.INDEX_IMAGE }}
          PULL_SECRET: ${{ secrets.PULL_SECRET }}
        run: |
          pipx install "$SOURCE"
          cd "$RUNNER_TEMP" && mkdir catalog && printenv PULL_SECRET > auth.json
          oc image extract "$INDEX_IMAGE" --registry-config auth.json --filter-by-os linux/amd64 --path /configs/:catalog
      - name: Move the pins, and check the result
        run: |
          wavegate bump . --catalog "redhat-operators=$RUNNER_TEMP/catalog" --write --format markdown > "$RUNNER_TEMP/body.md"
          wavegate lint . --catalog "redhat-operators=$RUNNER_TEMP/catalog" --base HEAD
      - uses: peter-evans/create-pull-request@v7
        with:
          branch: bump-operators
          title: Bump operators
          commit-message: Bump operators
          body-path: ${{ runner.temp }}/body.md
