name: image

on:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]

permissions:
  contents: read

env:
  PLATFORMS: linux/amd64,linux/arm64

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.15"]
    steps:
      - uses: actions/checkout@11d5960a326750d5838078e36cf38b85af677262 # v4.4.0
        with:
          persist-credentials: false
      - uses: actions/setup-python@a26af69be951a213d495a4c3e4e4022e16d87065 # v5.6.0
        with:
          python-version: ${{ matrix.python }}
      - run: make lint
      # With CI set a skipped test fails, and those that need root, databases or ../shared do skip here.
      - run: env -u CI make test

  build:
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@11d5960a326750d5838078e36cf38b85af677262 # v4.4.0
        with:
          persist-credentials: false
      - uses: docker/setup-qemu-action@c7c53464625b32c7a7e944ae62b3e17d2b600130 # v3.7.0
      - uses: docker/setup-buildx-action@8d2750c68a42422c14e847fe6c8ac0403b4cbd6f # v3.12.0
      - name: Build
        if: github.ref_type != 'tag'
        run: docker buildx build --platform "$PLATFORMS" .
      - name: Build and publish
        if: github.ref_type == 'tag'
        env:
          IMAGE: ${{ vars.IMAGE }}
          REGISTRY_USER: ${{ secrets.REGISTRY_USER }}
          REGISTRY_TOKEN: ${{ secrets.REGISTRY_TOKEN }}
        run: |
          : "${IMAGE:?set the repository variable IMAGE to HOST/PATH}"
          version="${GITHUB_REF_NAME#v}"
          if ! grep --quiet --line-regexp --fixed-strings "ARG VERSION=$version" Dockerfile; then
            echo "::error::the tag $GITHUB_REF_NAME is not the version in the Dockerfile"
            exit 1
          fi
          docker login "${IMAGE%%/*}" --username "$REGISTRY_USER" --password-stdin <<<"$REGISTRY_TOKEN"
          docker buildx build --platform "$PLATFORMS" --sbom=true --provenance=mode=max \
            --build-arg "REVISION=$GITHUB_SHA" --build-arg "SOURCE=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
            --tag "$IMAGE:$version" --push .
