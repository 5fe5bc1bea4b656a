# Lets the hook reach the API server in a namespace that denies egress. It needs no DNS for that.
# For an API server on another port than 6443, add a patch, as docs/argocd.md shows.
# Preflights that reach other servers need rules of their own.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - policy.yaml
components:
  - ../../internal/join-hook
