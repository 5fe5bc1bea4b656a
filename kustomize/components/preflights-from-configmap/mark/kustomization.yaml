apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: ConfigMap, name: wavegate-preflights}
    patch: |
      kind: ConfigMap
      metadata: {name: any, labels: {wavegate/joining: "true", app.kubernetes.io/component: preflights}}
