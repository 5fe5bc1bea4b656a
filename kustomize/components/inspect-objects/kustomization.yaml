# Lets the hook validate existing custom resources before it approves a narrower schema. It grants
# nothing until a patch names the operator's API groups.
#   patches:
#     - target: {kind: ClusterRole, labelSelector: app.kubernetes.io/component=inspect-objects}
#       patch: '[{"op": "replace", "path": "/rules/0/apiGroups", "value": ["logging.openshift.io"]}]'
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - rbac.yaml
components:
  - ../../internal/bind-hook
