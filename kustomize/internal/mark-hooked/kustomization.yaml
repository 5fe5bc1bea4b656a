# Tells the health check in manifests/argocd that a hook answers for this Subscription.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {group: operators.coreos.com, kind: Subscription}
    patch: |
      kind: Subscription
      metadata: {name: any, annotations: {wavegate/hooked: "true"}}
