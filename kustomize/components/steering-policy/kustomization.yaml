# Confines every hook on the cluster. It is cluster-scoped, so list it in one Application only.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - policy.yaml
