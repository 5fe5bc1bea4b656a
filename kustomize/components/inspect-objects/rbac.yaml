apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: wavegate-objects.NAMESPACE.ACCOUNT
  labels:
    app.kubernetes.io/name: wavegate
    app.kubernetes.io/component: inspect-objects
    wavegate/binding: "true"
  annotations:
    argocd.argoproj.io/sync-wave: "0"
rules:
  # Replace the group. "*" would let the hook read every Secret.
  - apiGroups: [name-your-groups.invalid]
    resources: ["*"]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: wavegate-objects.NAMESPACE.ACCOUNT
  labels:
    app.kubernetes.io/name: wavegate
    app.kubernetes.io/component: inspect-objects
    wavegate/binding: "true"
  annotations:
    argocd.argoproj.io/sync-wave: "0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: wavegate-objects.NAMESPACE.ACCOUNT
subjects:
  - {kind: ServiceAccount, name: ACCOUNT, namespace: NAMESPACE}
