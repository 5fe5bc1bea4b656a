apiVersion: observability.openshift.io/v1
kind: ClusterLogForwarder
metadata:
  name: collector
  namespace: openshift-logging
  annotations:
    # After the hook's wave, and so only once the pinned operator runs. Its CRD does not exist before that.
    argocd.argoproj.io/sync-wave: "1"
    argocd.argoproj.io/sync-options: SkipDryRunOnMissingResource=true
spec:
  serviceAccount:
    name: collector
  outputs:
    - name: syslog
      type: syslog
      syslog: {url: "tcp://logs.example.com:514", rfc: RFC5424}
  pipelines:
    - {name: audit, inputRefs: [audit], outputRefs: [syslog]}
