# Lets the hook look inside a plan before it approves. One Role belongs in the catalog's namespace, so use this where
# no `namespace:` will move it: beside the approve component, or in an overlay above the one that sets it.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - rbac.yaml
patches:
  - target: {kind: ServiceAccount, name: wavegate, annotationSelector: "!wavegate/catalog-namespace"}
    patch: |
      kind: ServiceAccount
      metadata: {name: any, annotations: {wavegate/catalog-namespace: openshift-marketplace}}
replacements:
  - source: {kind: ServiceAccount, name: wavegate, fieldPath: metadata.annotations.wavegate/catalog-namespace}
    targets:
      - select: {name: wavegate-inspect.NAMESPACE.ACCOUNT, namespace: openshift-marketplace}
        fieldPaths: [metadata.namespace]
  - source: {kind: ServiceAccount, name: wavegate, fieldPath: "metadata.annotations.[argocd.argoproj.io/sync-wave]"}
    targets:
      - select: {labelSelector: app.kubernetes.io/component=inspect-plans}
        fieldPaths: ["metadata.annotations.[argocd.argoproj.io/sync-wave]"]
  - source: {kind: ServiceAccount, name: wavegate, fieldPath: metadata.namespace}
    targets:
      - select: {labelSelector: app.kubernetes.io/component=inspect-plans}
        fieldPaths: [metadata.name]
        options: {delimiter: ., index: 1}
      - select: {labelSelector: app.kubernetes.io/component=inspect-plans}
        reject: [{kind: Role}, {kind: ClusterRole}]
        fieldPaths: [roleRef.name]
        options: {delimiter: ., index: 1}
      - select: {labelSelector: app.kubernetes.io/component=inspect-plans}
        reject: [{kind: Role}, {kind: ClusterRole}]
        fieldPaths: [subjects.0.namespace]
  - source: {kind: ServiceAccount, name: wavegate, fieldPath: metadata.name}
    targets:
      - select: {labelSelector: app.kubernetes.io/component=inspect-plans}
        fieldPaths: [metadata.name]
        options: {delimiter: ., index: 2}
      - select: {labelSelector: app.kubernetes.io/component=inspect-plans}
        reject: [{kind: Role}, {kind: ClusterRole}]
        fieldPaths: [roleRef.name]
        options: {delimiter: ., index: 2}
      - select: {labelSelector: app.kubernetes.io/component=inspect-plans}
        reject: [{kind: Role}, {kind: ClusterRole}]
        fieldPaths: [subjects.0.name]
