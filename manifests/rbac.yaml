# Made from kustomize/base by `make generate`. Do not edit.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: wavegate
  labels:
    app.kubernetes.io/name: wavegate
  annotations:
    argocd.argoproj.io/sync-wave: '0'
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: wavegate
  labels:
    app.kubernetes.io/name: wavegate
  annotations:
    argocd.argoproj.io/sync-wave: "0"
rules:
  # Approving.
  - apiGroups: [operators.coreos.com]
    resources: [installplans]
    verbs: [list, watch, patch]
  # Deciding, and verifying that the operator runs.
  - apiGroups: [operators.coreos.com]
    resources: [subscriptions, clusterserviceversions, operatorgroups, operatorconditions]
    verbs: [list, watch]
  # A channel's versions, for the steps toward a pin and for telling what else could be pinned.
  - apiGroups: [packages.operators.coreos.com]
    resources: [packagemanifests]
    verbs: [list]
  # Optional: whether an operator's pods stay up, and why one does not start.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  # Optional: when its own Job was created, so that it waits for Argo CD no longer than it must.
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get]
  # Optional: an Event for each approval and refusal.
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: wavegate
  labels:
    app.kubernetes.io/name: wavegate
  annotations:
    argocd.argoproj.io/sync-wave: "0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: wavegate
subjects:
  - kind: ServiceAccount
    name: wavegate
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: wavegate.set-up
  labels:
    app.kubernetes.io/name: wavegate
  annotations:
    argocd.argoproj.io/sync-wave: '0'
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: wavegate-hook
subjects:
- kind: ServiceAccount
  name: wavegate
