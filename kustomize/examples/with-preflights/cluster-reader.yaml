# Just what preflight.yaml reads. The cluster-reader component grants all that the usual analyzers read.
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
    name: wavegate-cluster-logging
    namespace: openshift-logging
