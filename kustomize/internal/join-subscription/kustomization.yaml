apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - ../marked-base
patches:
  # The wave that Argo CD assumes anyway, so that there is one to copy.
  - target: {group: operators.coreos.com, kind: Subscription, annotationSelector: "!argocd.argoproj.io/sync-wave"}
    patch: |
      kind: Subscription
      metadata: {name: any, annotations: {argocd.argoproj.io/sync-wave: "0"}}
replacements:
  - source: {group: operators.coreos.com, kind: Subscription, fieldPath: metadata.name}
    targets:
      - select: {labelSelector: wavegate/joining}
        fieldPaths: [metadata.name]
        options: {delimiter: "-", index: 1}
      - select: {kind: RoleBinding, labelSelector: wavegate/joining}
        fieldPaths: [roleRef.name, subjects.0.name]
        options: {delimiter: "-", index: 1}
      - select: {kind: Job, labelSelector: wavegate/joining}
        fieldPaths: [spec.template.spec.serviceAccountName]
        options: {delimiter: "-", index: 1}
      - select: {kind: Job, labelSelector: wavegate/joining}
        fieldPaths: ["spec.template.spec.containers.0.env.[name=WAVEGATE_SUBSCRIPTIONS].value"]
  - source: {group: operators.coreos.com, kind: Subscription, fieldPath: spec.sourceNamespace}
    targets:
      - select: {kind: ServiceAccount, labelSelector: wavegate/joining}
        fieldPaths: [metadata.annotations.wavegate/catalog-namespace]
        options: {create: true}
  - source:
      {group: operators.coreos.com, kind: Subscription, fieldPath: "metadata.annotations.[argocd.argoproj.io/sync-wave]"}
    targets:
      - select: {labelSelector: wavegate/joining}
        fieldPaths: ["metadata.annotations.[argocd.argoproj.io/sync-wave]"]
      - select: {kind: ConfigMap, labelSelector: wavegate/joining}
        fieldPaths: [metadata.annotations.wavegate/after]
        options: {delimiter: _, index: 1}
  - source: {group: operators.coreos.com, kind: Subscription, fieldPath: metadata}
    targets:
      - select: {labelSelector: wavegate/joining}
        fieldPaths: [borrowed]
        options: {create: true}
