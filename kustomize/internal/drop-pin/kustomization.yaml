apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Job, labelSelector: wavegate/joining}
    patch: |
      - {op: test, path: /spec/template/spec/containers/0/env/1/name, value: WAVEGATE_EXPECT}
      - {op: remove, path: /spec/template/spec/containers/0/env/1}
