# What a namespace-scoped Argo CD needs beyond `admin`, to create an OperatorGroup and the hook's Role.
# Set the subject, and apply this in the operator's namespace.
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
  # The admission policy does not take the instance for a hook, as `admin` may create Subscriptions.
  - apiGroups: [operators.coreos.com]
    resources: [clusterserviceversions]
    resourceNames: [wavegate-constraint]
    verbs: [wavegate-policy]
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
