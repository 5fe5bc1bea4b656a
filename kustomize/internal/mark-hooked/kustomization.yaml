# Tells the health check in manifests/argocd that a hook answers for this Subscription.
# An edit to a hook alone starts no sync, so the Subscription also names the hook's image.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {group: operators.coreos.com, kind: Subscription}
    patch: |
      kind: Subscription
      metadata: {name: any, annotations: {wavegate/hooked: "true", wavegate/image: "wavegate:0.2.0"}}
