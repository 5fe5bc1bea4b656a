apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Secret, name: wavegate-preflights}
    patch: |
      kind: Secret
      metadata: {name: any, labels: {wavegate/joining: "true", app.kubernetes.io/component: preflights}}
