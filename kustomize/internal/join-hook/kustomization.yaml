# Gives each object labelled wavegate/joining the hook's namespace and wave, and the hook's name as its prefix.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - ../copy-from-hook
  - ../take-namespace
