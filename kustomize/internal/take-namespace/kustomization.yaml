apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {labelSelector: wavegate/joining}
    path: patch.yaml
  - target: {labelSelector: wavegate/joining}
    patch: |
      - {op: remove, path: /metadata/labels/wavegate~1joining}
