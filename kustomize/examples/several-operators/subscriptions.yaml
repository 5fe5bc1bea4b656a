apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata:
  name: openshift-pipelines
  namespace: openshift-operators
  annotations:
    wavegate/hooked: "true"
    wavegate/image: registry.example.com/wavegate:0.2.0
spec:
  name: openshift-pipelines-operator-rh
  channel: latest
  source: redhat-operators
  sourceNamespace: openshift-marketplace
  installPlanApproval: Manual
  startingCSV: openshift-pipelines-operator-rh.v1.20.0
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata:
  name: web-terminal
  namespace: openshift-operators
  annotations:
    wavegate/hooked: "true"
    wavegate/image: registry.example.com/wavegate:0.2.0
spec:
  name: web-terminal
  channel: fast
  source: redhat-operators
  sourceNamespace: openshift-marketplace
  installPlanApproval: Manual
  startingCSV: web-terminal.v1.14.0
