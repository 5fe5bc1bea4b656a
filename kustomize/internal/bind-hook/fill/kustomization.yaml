apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
replacements:
  - source: {kind: ServiceAccount, name: wavegate, fieldPath: "metadata.annotations.[argocd.argoproj.io/sync-wave]"}
    targets:
      - select: {labelSelector: wavegate/binding}
        fieldPaths: ["metadata.annotations.[argocd.argoproj.io/sync-wave]"]
  - source: {kind: ServiceAccount, name: wavegate, fieldPath: metadata.namespace}
    targets:
      - select: {labelSelector: wavegate/binding}
        fieldPaths: [metadata.name]
        options: {delimiter: ., index: 1}
      - select: {labelSelector: wavegate/binding}
        reject: [{kind: Role}, {kind: ClusterRole}]
        fieldPaths: [roleRef.name]
        options: {delimiter: ., index: 1}
      - select: {labelSelector: wavegate/binding}
        reject: [{kind: Role}, {kind: ClusterRole}]
        fieldPaths: [subjects.0.namespace]
  - source: {kind: ServiceAccount, name: wavegate, fieldPath: metadata.name}
    targets:
      - select: {labelSelector: wavegate/binding}
        fieldPaths: [metadata.name]
        options: {delimiter: ., index: 2}
      - select: {labelSelector: wavegate/binding}
        reject: [{kind: Role}, {kind: ClusterRole}]
        fieldPaths: [roleRef.name]
        options: {delimiter: ., index: 2}
      - select: {labelSelector: wavegate/binding}
        reject: [{kind: Role}, {kind: ClusterRole}]
        fieldPaths: [subjects.0.name]
