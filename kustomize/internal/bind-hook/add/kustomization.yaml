apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - ../objects
replacements:
  - source: {group: role.wavegate.invalid, kind: ClusterRole, fieldPath: metadata.name}
    targets:
      - select: {labelSelector: wavegate/binding}
        fieldPaths: [metadata.name]
  - source: {group: role.wavegate.invalid, kind: ClusterRole, fieldPath: metadata.labels}
    targets:
      - select: {labelSelector: wavegate/binding}
        fieldPaths: [metadata.labels]
  - source: {kind: ClusterRoleBinding, name: wavegate, fieldPath: subjects}
    targets:
      - select: {kind: ClusterRoleBinding, labelSelector: wavegate/binding}
        fieldPaths: [subjects]
  - source: {kind: ClusterRoleBinding, name: wavegate, fieldPath: apiVersion}
    targets:
      - select: {labelSelector: wavegate/binding}
        reject: [{kind: ConfigMap}]
        fieldPaths: [apiVersion]
