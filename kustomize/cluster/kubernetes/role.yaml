# Each hook brings its own binding to this. Never apply it without the policy.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: wavegate-hook
  labels:
    app.kubernetes.io/name: wavegate
  annotations:
    # After the policy.
    argocd.argoproj.io/sync-wave: "1"
rules:
  # No request has this verb. The policy knows a hook's account by it.
  - apiGroups: [operators.coreos.com]
    resources: [clusterserviceversions]
    resourceNames: [wavegate-constraint]
    verbs: [wavegate-policy]
  # The verdict for Argo CD's health check, and waking OLM.
  - apiGroups: [operators.coreos.com]
    resources: [subscriptions]
    verbs: [patch]
  # Making OLM offer the pin.
  - apiGroups: [operators.coreos.com]
    resources: [installplans]
    verbs: [delete]
  - apiGroups: [operators.coreos.com]
    resources: [clusterserviceversions]
    resourceNames: [wavegate-constraint]
    verbs: [create, patch, delete]
  # Looking inside a plan. OLM unpacks each bundle into a ConfigMap beside its catalog, and names that by a hash.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get]
  - apiGroups: [config.openshift.io]
    resources: [clusterversions]
    verbs: [get]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles, clusterrolebindings]
    verbs: [get]
  # The component openshift-health.
  - apiGroups: [config.openshift.io]
    resources: [clusterversions, clusteroperators]
    verbs: [list]
  - apiGroups: [machineconfiguration.openshift.io]
    resources: [machineconfigpools]
    verbs: [list]
