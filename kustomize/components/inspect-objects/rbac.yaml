# ../../internal/bind-hook gives it its real apiVersion and its whole name.
apiVersion: role.wavegate.invalid/v1
kind: ClusterRole
metadata:
  name: wavegate-object.reader
  labels:
    app.kubernetes.io/name: wavegate
    app.kubernetes.io/component: inspect-objects
    wavegate/binding: "true"
    wavegate/joining: "true"
rules:
  # Replace the group. "*" would let the hook read every Secret.
  - apiGroups: [name-your-groups.invalid]
    resources: ["*"]
    verbs: [list]
