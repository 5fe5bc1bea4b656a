# Fills in NAMESPACE and ACCOUNT in the roles and bindings labelled wavegate/binding, and gives them the hook's wave.
# They are outside the hook's namespace, so their names must tell one hook from another.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - fill
patches:
  - target: {labelSelector: wavegate/binding}
    patch: |
      - {op: remove, path: /metadata/labels/wavegate~1binding}
