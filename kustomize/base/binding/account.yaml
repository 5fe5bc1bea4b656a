apiVersion: v1
kind: ServiceAccount
metadata:
  name: wavegate
  # Removed at once. It is how the binding's subject finds this account.
  namespace: no.namespace
  labels:
    app.kubernetes.io/name: wavegate
  annotations:
    argocd.argoproj.io/sync-wave: "0"
