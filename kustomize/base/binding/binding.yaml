# Gives the hook what an administrator has set up in ../../cluster. Without that set-up it grants nothing.
apiVersion: unfinished.invalid/hook
kind: ClusterRoleBinding
metadata:
  name: wavegate
  labels:
    app.kubernetes.io/name: wavegate
  annotations:
    argocd.argoproj.io/sync-wave: "0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: wavegate-hook
subjects:
  - kind: ServiceAccount
    name: wavegate
    # No namespace can have this name. It stays only where kustomize is never told the hook's, and then binds nobody.
    namespace: no.namespace
