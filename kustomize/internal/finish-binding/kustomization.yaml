# Readies the two objects that base/binding describes, now that they have the Subscription's name and namespace.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {group: "(role.)?wavegate.invalid", kind: ConfigMap}
    patch: |
      - {op: copy, from: /metadata, path: /data}
      - {op: add, path: /data/labels, value: {}}
      - {op: remove, path: /data/labels}
      - {op: remove, path: /data/annotations}
      - {op: remove, path: /data/name}
  - target: {kind: APIService, name: unfinished.invalid/hook}
    patch: |
      - {op: replace, path: /metadata/name, value: rbac.authorization.k8s.io/v1}
