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
        reject: [{kind: APIService}]
        fieldPaths: [metadata.name]
        options: {delimiter: "-", index: 1}
      # These keep the binding's made-up apiVersion apart from that of another hook in the namespace. See base/binding.
      - select: {kind: ClusterRoleBinding, labelSelector: wavegate/joining}
        fieldPaths: [apiVersion]
        options: {delimiter: /, index: 1}
      - select: {kind: APIService, labelSelector: wavegate/joining}
        fieldPaths: [apiVersion, metadata.name]
        options: {delimiter: /, index: 1}
      - select: {kind: RoleBinding, labelSelector: wavegate/joining}
        fieldPaths: [roleRef.name, subjects.0.name]
        options: {delimiter: "-", index: 1}
      - select: {kind: ClusterRoleBinding, labelSelector: wavegate/joining}
        fieldPaths: [subjects.0.name]
        options: {delimiter: "-", index: 1}
      - select: {kind: Job, labelSelector: wavegate/joining}
        fieldPaths: [spec.template.spec.serviceAccountName]
        options: {delimiter: "-", index: 1}
      - select: {kind: Job, labelSelector: wavegate/joining}
        fieldPaths: [spec.template.metadata.annotations.wavegate/subscription]
  - source:
      {group: operators.coreos.com, kind: Subscription, fieldPath: "metadata.annotations.[argocd.argoproj.io/sync-wave]"}
    targets:
      - select: {labelSelector: "wavegate/joining,app.kubernetes.io/name"}
        fieldPaths: ["metadata.annotations.[argocd.argoproj.io/sync-wave]"]
      - select: {kind: ConfigMap, labelSelector: wavegate/joining, annotationSelector: wavegate/after}
        fieldPaths: [metadata.annotations.wavegate/after]
        options: {delimiter: _, index: 1}
  - source: {group: operators.coreos.com, kind: Subscription, fieldPath: metadata}
    targets:
      - select: {labelSelector: wavegate/joining}
        fieldPaths: [borrowed]
        options: {create: true}
