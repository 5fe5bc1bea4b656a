apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - binding
  - rbac.yaml
  - job.yaml
  - after.yaml
configurations:
  - image-annotation.yaml
