# OLM plans for a whole namespace at once, so one hook looks after all of it. It names no versions, so a bump is one
# edit in subscriptions.yaml. After adding a Subscription, or changing the image that they name, run:
#   wavegate render subscriptions.yaml --pins=false --image registry.example.com/wavegate:0.2.0 > hook.yaml
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - subscriptions.yaml
  - hook.yaml
