# Lets the hook validate existing custom resources before it approves a narrower schema. It grants
# nothing until a patch names the operator's API groups. Use it where the hook's namespace is final.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - rbac.yaml
components:
  - ../../internal/bind-hook
