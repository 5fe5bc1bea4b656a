# Any Debian slim image whose python3 is 3.11 or newer.
ARG BASE=debian:bookworm-slim

FROM ${BASE} AS runtime
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates python3 \
    && apt-get clean \
    && rm -rf /var/lib/apt/lists/*

FROM runtime AS pruned
COPY prune.sh /tmp/
RUN IMAGE_BUILD=1 bash /tmp/prune.sh debian

FROM runtime AS build
RUN apt-get update && apt-get install --yes --no-install-recommends binutils python3-venv
ENV PIP_NO_CACHE_DIR=1 PIP_ONLY_BINARY=:all: PATH=/opt/tools/bin:$PATH
WORKDIR /src
COPY requirements/build.txt requirements/runtime.txt ./
# pip stays in /opt/tools, and installs into an environment that never has it.
RUN python3 -m venv /opt/tools \
    && /usr/bin/python3 -m venv --without-pip /opt/wavegate \
    && pip install --require-hashes --requirement build.txt \
    && pip --python /opt/wavegate/bin/python install --no-compile --require-hashes --requirement runtime.txt
COPY prune.sh ./
RUN IMAGE_BUILD=1 bash prune.sh libraries
COPY pyproject.toml README.md ./
COPY charts/wavegate charts/wavegate
COPY kustomize kustomize
COPY manifests/argocd manifests/argocd
COPY app app
# The root is read-only at run time, so whatever is not compiled now is compiled again at every start.
RUN pip wheel --no-deps --no-build-isolation --wheel-dir dist . \
    && pip --python /opt/wavegate/bin/python install --no-deps dist/*.whl \
    && /opt/wavegate/bin/python -m compileall -q -f -j 0 --invalidation-mode unchecked-hash /opt/wavegate/lib \
    && chmod -R a+rX /opt/wavegate

# From nothing, because a file that is deleted in one layer is still stored in the layer below.
FROM scratch
ARG VERSION=0.2.0
ARG REVISION=""
ARG SOURCE=""
LABEL org.opencontainers.image.title="wavegate" \
      org.opencontainers.image.description="Argo CD Sync hook: preflight checks, then exactly the InstallPlan that git asks for" \
      org.opencontainers.image.version="${VERSION}" \
      org.opencontainers.image.revision="${REVISION}" \
      org.opencontainers.image.source="${SOURCE}"
COPY --from=pruned / /
COPY --from=build /opt/wavegate /opt/wavegate
ENV PATH=/opt/wavegate/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
# Numeric, so that the kubelet can tell that it is not root. Any other UID works as well.
USER 65532
ENTRYPOINT ["wavegate"]
