apiVersion: v2
name: wavegate
description: Preflight checks and an OLM InstallPlan approver, as hooks for Helm and Argo CD
type: application
version: 0.2.0
appVersion: 0.2.0
# For podFailurePolicy.
kubeVersion: ">=1.26.0-0"
