apiVersion: v1
kind: Namespace
metadata:
  name: openshift-logging
  labels:
    # Without this, OpenShift GitOps may not create the hook's ServiceAccount or Job here.
    argocd.argoproj.io/managed-by: openshift-gitops
  annotations:
    # A wave ahead, as the GitOps operator takes a moment to grant what the label asks for.
    argocd.argoproj.io/sync-wave: "-1"
---
apiVersion: operators.coreos.com/v1
kind: OperatorGroup
metadata:
  name: cluster-logging
  namespace: openshift-logging
  annotations:
    # Argo CD does not pause for a wave that holds only the Application's own Namespace.
    argocd.argoproj.io/sync-wave: "-1"
spec: {}
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata:
  name: cluster-logging
  namespace: openshift-logging
spec:
  name: cluster-logging
  channel: stable-6.6
  source: redhat-operators
  sourceNamespace: openshift-marketplace
  installPlanApproval: Manual
  startingCSV: cluster-logging.v6.6.0
