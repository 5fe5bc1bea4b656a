# The constraint is a CSV that runs nothing, and is Failed on purpose. OpenShift would raise an alert for it.
apiVersion: monitoring.openshift.io/v1
kind: AlertRelabelConfig
metadata:
  name: wavegate
  namespace: openshift-monitoring
  labels:
    app.kubernetes.io/name: wavegate
spec:
  configs:
    - sourceLabels: [alertname, name]
      regex: CsvAbnormal.*;wavegate-constraint
      action: Drop
