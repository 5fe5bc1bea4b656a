# Adds the hook to a kustomization that holds one Subscription, with that Subscription's name, namespace and wave.
# It copies no pin, so any patch or overlay may change that.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - ../../internal/mark-hooked
  - ../../internal/join-subscription
  - ../../internal/next-wave
  - ../../internal/take-namespace
  - ../../internal/finish-binding
