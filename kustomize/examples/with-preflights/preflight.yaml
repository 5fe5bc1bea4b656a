apiVersion: troubleshoot.sh/v1beta2
kind: Preflight
metadata:
  name: logging
spec:
  analyzers:
    - clusterVersion:
        outcomes:
          - fail: {when: "< 1.29.0", message: This operator needs Kubernetes 1.29 or newer.}
          - pass: {message: Kubernetes is new enough.}
    - nodeResources:
        checkName: Room for the collectors
        filters: {memoryAllocatable: 2Gi}
        outcomes:
          - fail: {when: count() < 1, message: No node has 2Gi to give.}
          - pass: {message: "Nodes with 2Gi or more: {{ .NodeCount }}."}
