# A ClusterRoleBinding needs a name that no other namespace's hook has, but a `namespace:` line may come at any later
# level. References are all that kustomize resolves after the last one. So until then the binding has a made-up
# apiVersion, which kustomize takes for a namespaced kind's. It then gets its name and its real apiVersion from two
# objects that are never printed: a ConfigMap whose name ends in a hash of the namespace, and one named after the version.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - account.yaml
  - binding.yaml
  - api-version.yaml
configMapGenerator:
  - name: wavegate
    options:
      annotations: {config.kubernetes.io/local-config: "true"}
patches:
  - target: {kind: ServiceAccount}
    patch: |
      - {op: remove, path: /metadata/namespace}
  - target: {kind: ConfigMap}
    patch: |
      - {op: replace, path: /apiVersion, value: wavegate.invalid/v1}
  - target: {kind: APIService}
    patch: |
      - {op: replace, path: /metadata/name, value: rbac.authorization.k8s.io/v1}
configurations:
  - references.yaml
