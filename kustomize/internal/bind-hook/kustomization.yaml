# Binds the ClusterRole of the made-up group role.wavegate.invalid to the hook's account, in the hook's wave.
# By the means that base/binding describes, both follow any later namespace or prefix, and get a name of their own.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - add
  - ../join-hook
  - ../finish-binding
patches:
  - target: {kind: ClusterRoleBinding, labelSelector: wavegate/binding}
    patch: |
      - {op: copy, from: /metadata/name, path: /roleRef/name}
  - target: {labelSelector: wavegate/binding}
    patch: |
      - {op: remove, path: /metadata/labels/wavegate~1binding}
