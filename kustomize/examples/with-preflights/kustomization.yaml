apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../one-operator
  - cluster-reader.yaml
configMapGenerator:
  - name: wavegate-preflights
    files: [preflight.yaml]
components:
  - ../../components/preflights-from-configmap
  - ../../components/network-policy
