apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: wavegate-inspect.NAMESPACE.ACCOUNT
  labels:
    app.kubernetes.io/name: wavegate
    app.kubernetes.io/component: inspect-plans
    wavegate/binding: "true"
  annotations:
    argocd.argoproj.io/sync-wave: "0"
rules:
  # The live CRDs that a plan would replace.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get]
  # For olm.maxOpenShiftVersion.
  - apiGroups: [config.openshift.io]
    resources: [clusterversions]
    verbs: [get]
  # For a bundle that ships roles of its own.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles, clusterrolebindings]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: wavegate-inspect.NAMESPACE.ACCOUNT
  labels:
    app.kubernetes.io/name: wavegate
    app.kubernetes.io/component: inspect-plans
    wavegate/binding: "true"
  annotations:
    argocd.argoproj.io/sync-wave: "0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: wavegate-inspect.NAMESPACE.ACCOUNT
subjects:
  - {kind: ServiceAccount, name: ACCOUNT, namespace: NAMESPACE}
---
# OLM unpacks each bundle into a ConfigMap beside its catalog.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: wavegate-inspect.NAMESPACE.ACCOUNT
  namespace: openshift-marketplace
  labels:
    app.kubernetes.io/name: wavegate
    app.kubernetes.io/component: inspect-plans
    wavegate/binding: "true"
  annotations:
    argocd.argoproj.io/sync-wave: "0"
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: wavegate-inspect.NAMESPACE.ACCOUNT
  namespace: openshift-marketplace
  labels:
    app.kubernetes.io/name: wavegate
    app.kubernetes.io/component: inspect-plans
    wavegate/binding: "true"
  annotations:
    argocd.argoproj.io/sync-wave: "0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: wavegate-inspect.NAMESPACE.ACCOUNT
subjects:
  - {kind: ServiceAccount, name: ACCOUNT, namespace: NAMESPACE}
