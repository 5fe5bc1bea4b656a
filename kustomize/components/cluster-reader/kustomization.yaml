# Lets preflights list the cluster-wide kinds that analyzers judge. For any other need, see `wavegate render`.
# The hook must have its namespace by now: from its Subscription, or from a kustomization below this one.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - rbac.yaml
components:
  - ../../internal/bind-hook
