# Lets the hook look inside a plan before it approves. One Role belongs in the catalog's namespace, so use this where
# no `namespace:` will move it: beside the approve component, or in an overlay above the one that sets it.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - rbac.yaml
components:
  - ../../internal/bind-hook
patches:
  - target: {kind: ServiceAccount, name: wavegate, annotationSelector: "!wavegate/catalog-namespace"}
    patch: |
      kind: ServiceAccount
      metadata: {name: any, annotations: {wavegate/catalog-namespace: openshift-marketplace}}
replacements:
  - source: {kind: ServiceAccount, name: wavegate, fieldPath: metadata.annotations.wavegate/catalog-namespace}
    targets:
      - select: {labelSelector: app.kubernetes.io/component=inspect-plans, namespace: openshift-marketplace}
        fieldPaths: [metadata.namespace]
