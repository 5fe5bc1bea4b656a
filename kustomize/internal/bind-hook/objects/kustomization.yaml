apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - binding.yaml
configMapGenerator:
  - name: wavegate-binding
    options:
      annotations: {config.kubernetes.io/local-config: "true"}
labels:
  - pairs: {wavegate/binding: "true"}
patches:
  - target: {kind: ConfigMap}
    patch: |
      - {op: replace, path: /apiVersion, value: role.wavegate.invalid/v1}
configurations:
  - references.yaml
