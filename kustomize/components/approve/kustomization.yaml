# Adds the hook to a kustomization that holds one Subscription, with that Subscription's name, namespace, wave and pin.
# A patch of those in the same kustomization runs afterwards. If you have one, list this component in an overlay of
# that kustomization instead, or use approve-live.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - ../../internal/mark-hooked
  - ../../internal/join-subscription
  - ../../internal/next-wave
  - ../../internal/copy-pin
  - ../../internal/take-namespace
