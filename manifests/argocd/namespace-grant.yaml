# What a namespace-scoped Argo CD needs beyond `admin`, to create an OperatorGroup and the hook's Role and bindings.
# Set the subject in a copy, and apply that in the operator's namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: argocd-applies-wavegate
rules:
  - apiGroups: [operators.coreos.com]
    resources: [operatorgroups]
    verbs: [create, update, patch, delete]
  # Nobody may grant a right that they do not hold.
  - apiGroups: [operators.coreos.com]
    resources: [installplans]
    verbs: [patch]
  - apiGroups: [operators.coreos.com]
    resources: [operatorconditions]
    verbs: [list, watch]
  # For the hook's binding to the set-up. Whoever is bound to that is confined by its policy.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    resourceNames: [wavegate-hook]
    verbs: [bind]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: argocd-applies-wavegate
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: argocd-applies-wavegate
subjects:
  - {kind: ServiceAccount, name: team-argocd-application-controller, namespace: team-gitops}
