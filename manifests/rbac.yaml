apiVersion: v1
kind: ServiceAccount
metadata:
  name: wavegate
  labels:
    app.kubernetes.io/name: wavegate
  annotations:
    argocd.argoproj.io/sync-wave: "0"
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
  # The verdict, for Argo CD's health check. The admission policy holds this to wavegate's own annotations.
  # It names no Subscription, as kustomize would add the hash of any generated ConfigMap of the same name.
  - apiGroups: [operators.coreos.com]
    resources: [subscriptions]
    verbs: [patch]
  # No request has this verb. The admission policy knows a hook's account by it.
  - apiGroups: [operators.coreos.com]
    resources: [clusterserviceversions]
    resourceNames: [wavegate-constraint]
    verbs: [wavegate-policy]
  # Approving.
  - apiGroups: [operators.coreos.com]
    resources: [installplans]
    verbs: [list, watch, patch]
  # Deciding, and verifying that the operator runs.
  - apiGroups: [operators.coreos.com]
    resources: [subscriptions, clusterserviceversions, operatorgroups, operatorconditions]
    verbs: [list, watch]
  # A channel's versions, for --step and for telling what else could be pinned.
  - apiGroups: [packages.operators.coreos.com]
    resources: [packagemanifests]
    verbs: [list]
  # Optional: whether an operator's pods stay up, and why one does not start.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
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
