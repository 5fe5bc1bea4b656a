# ../../internal/bind-hook gives it its real apiVersion and its whole name.
apiVersion: role.wavegate.invalid/v1
kind: ClusterRole
metadata:
  name: wavegate-cluster.reader
  labels:
    app.kubernetes.io/name: wavegate
    app.kubernetes.io/component: cluster-reader
    wavegate/binding: "true"
    wavegate/joining: "true"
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
