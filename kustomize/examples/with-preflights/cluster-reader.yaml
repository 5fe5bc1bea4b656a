# What preflight.yaml reads (docs/preflights.md lists the rest). These are cluster-wide, so give them names of your own.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: wavegate-preflights-logging
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: wavegate-preflights-logging
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: wavegate-preflights-logging
subjects:
  - kind: ServiceAccount
    name: wavegate
    namespace: openshift-logging
