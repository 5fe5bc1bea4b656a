# Lets preflights list the cluster-wide kinds that analyzers judge. For any other need, see `wavegate render`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - rbac.yaml
components:
  - ../../internal/bind-hook
