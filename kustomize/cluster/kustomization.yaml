# The set-up for OpenShift, which an administrator applies once. On other clusters, apply ./kubernetes instead.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - kubernetes
  - alert.yaml
