# Lets the hook reach the API server in a namespace that denies egress. It needs no DNS for that.
# A policy sees the port behind the Service, which `kubectl -n default get endpointslice kubernetes` shows. For another
# port than 443 or 6443, such as IBM Cloud's 2040, add this under `patches:`
#   - target: {kind: NetworkPolicy, labelSelector: app.kubernetes.io/component=network-policy}
#     patch: '[{"op": "replace", "path": "/spec/egress/0/ports/1/port", "value": 2040}]'
# Preflights that reach other servers need rules of their own.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - policy.yaml
components:
  - ../../internal/join-hook
