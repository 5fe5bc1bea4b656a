apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: wavegate-reader.NAMESPACE.ACCOUNT
  labels:
    app.kubernetes.io/name: wavegate
    app.kubernetes.io/component: cluster-reader
    wavegate/binding: "true"
  annotations:
    argocd.argoproj.io/sync-wave: "0"
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [list]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [list]
  - apiGroups: [networking.k8s.io]
    resources: [ingressclasses]
    verbs: [list]
  - apiGroups: [config.openshift.io]
    resources: [clusterversions, clusteroperators]
    verbs: [list]
  - apiGroups: [machineconfiguration.openshift.io]
    resources: [machineconfigpools]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: wavegate-reader.NAMESPACE.ACCOUNT
  labels:
    app.kubernetes.io/name: wavegate
    app.kubernetes.io/component: cluster-reader
    wavegate/binding: "true"
  annotations:
    argocd.argoproj.io/sync-wave: "0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: wavegate-reader.NAMESPACE.ACCOUNT
subjects:
  - {kind: ServiceAccount, name: ACCOUNT, namespace: NAMESPACE}
