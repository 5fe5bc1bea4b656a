apiVersion: v1
kind: Namespace
metadata:
  name: openshift-operators
  labels:
    # Without this, OpenShift GitOps may not create the hook's ServiceAccount or Job here.
    argocd.argoproj.io/managed-by: openshift-gitops
  annotations:
    # A wave ahead, as the GitOps operator takes a moment to grant what the label asks for.
    argocd.argoproj.io/sync-wave: "-1"
    # It is the cluster's own, and must outlive this Application.
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
