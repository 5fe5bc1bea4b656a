apiVersion: unfinished.invalid/hook
kind: ClusterRoleBinding
metadata:
  name: wavegate-binding
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
subjects: []
