# An example for a GitOps repository: save it as .github/workflows/operators.yaml.
#
# Variables: WAVEGATE_SOURCE, where pip finds wavegate (git+https://HOST/PATH@TAG), and OPENSHIFT, the release, as in 4.20.
# With the variable ONE_PR_EACH set to true, each operator gets a pull request of its own.
# Secret: PULL_SECRET, the auth.json that may pull the catalogs. Pull requests from forks do not get it.
# Let Actions create pull requests in the repository's settings. Their own checks wait for your approval.
name: operators

on:
  pull_request:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

env:
  SOURCE: ${{ vars.WAVEGATE_SOURCE }}
  WAVEGATE_OPENSHIFT: ${{ vars.OPENSHIFT }}
  REGISTRY_AUTH_FILE: /tmp/auth.json

jobs:
  lint:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@fbc6f3992d24b796d5a048ff273f7fcc4a7b6c09 # v5.1.0
        with: {fetch-depth: 0, persist-credentials: false}
      - run: pipx install "$SOURCE" && echo "${PULL_SECRET:-{\}}" > "$REGISTRY_AUTH_FILE"
        env: {PULL_SECRET: "${{ secrets.PULL_SECRET }}"}
      - run: wavegate lint . --catalog auto --base "$BASE" --format github
        env: {BASE: "${{ github.event.pull_request.base.sha }}"}

  list:
    if: github.event_name != 'pull_request'
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    outputs:
      packages: ${{ steps.list.outputs.packages || '[""]' }}
    steps:
      - uses: actions/checkout@fbc6f3992d24b796d5a048ff273f7fcc4a7b6c09 # v5.1.0
        with: {persist-credentials: false}
      - id: list
        if: vars.ONE_PR_EACH == 'true'
        env: {PULL_SECRET: "${{ secrets.PULL_SECRET }}"}
        run: |
          pipx install "$SOURCE" && echo "${PULL_SECRET:-{\}}" > "$REGISTRY_AUTH_FILE"
          wavegate bump . --format json > /tmp/bumps.json || [ $? -eq 3 ]
          echo "packages=$(jq -c '[.bumps[].package] | unique' /tmp/bumps.json)" >> "$GITHUB_OUTPUT"

  bump:
    needs: list
    if: needs.list.outputs.packages != '[]'
    strategy:
      fail-fast: false
      matrix:
        package: ${{ fromJSON(needs.list.outputs.packages) }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions: {contents: write, pull-requests: write}
    steps:
      - uses: actions/checkout@fbc6f3992d24b796d5a048ff273f7fcc4a7b6c09 # v5.1.0
      - run: pipx install "$SOURCE" && echo "${PULL_SECRET:-{\}}" > "$REGISTRY_AUTH_FILE"
        env: {PULL_SECRET: "${{ secrets.PULL_SECRET }}"}
      # bump proves its own edits. Exit 3 is for a root that did not build before, which the pull request names.
      - run: wavegate bump . ${ONLY:+--only "$ONLY"} --write --format markdown > /tmp/body.md || [ $? -eq 3 ]
        env: {ONLY: "${{ matrix.package }}"}
      - uses: peter-evans/create-pull-request@22a9089034f40e5a961c8808d113e2c98fb63676 # v7.0.11
        with:
          branch: bump-${{ matrix.package || 'operators' }}
          title: Bump ${{ matrix.package || 'operators' }}
          commit-message: Bump ${{ matrix.package || 'operators' }}
          body-path: /tmp/body.md
