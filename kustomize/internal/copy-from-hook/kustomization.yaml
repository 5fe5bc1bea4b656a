apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {labelSelector: wavegate/joining}
    patch: |
      kind: Any
      metadata: {name: any, annotations: {argocd.argoproj.io/sync-wave: "0"}}
replacements:
  - source: {kind: Job, name: wavegate, fieldPath: metadata.name}
    targets:
      - select: {labelSelector: wavegate/joining}
        fieldPaths: [metadata.name]
        options: {delimiter: "-", index: 0}
  - source: {kind: Job, name: wavegate, fieldPath: "metadata.annotations.[argocd.argoproj.io/sync-wave]"}
    targets:
      - select: {labelSelector: wavegate/joining}
        fieldPaths: ["metadata.annotations.[argocd.argoproj.io/sync-wave]"]
  - source: {kind: Job, name: wavegate, fieldPath: metadata}
    targets:
      - select: {labelSelector: wavegate/joining}
        fieldPaths: [borrowed]
        options: {create: true}
