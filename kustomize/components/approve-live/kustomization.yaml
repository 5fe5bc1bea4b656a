# Adds the hook to a kustomization that holds one Subscription, with that Subscription's name, namespace and wave.
# It copies no pin, so overlays may patch that or switch to Automatic. The hook settles, then reads the live one.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - ../../internal/mark-hooked
  - ../../internal/join-subscription
  - ../../internal/next-wave
  - ../../internal/drop-pin
  - ../../internal/take-namespace
