# Keep the rules that your analyzers need. These objects are cluster-wide, so give them names of your own.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: wavegate-preflights-logging
rules:
  # nodeResources, containerRuntime, distribution
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list]
  # storageClass
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [list]
  # customResourceDefinition
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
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
