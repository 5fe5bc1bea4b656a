apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: wavegate-egress
  labels:
    app.kubernetes.io/name: wavegate
    app.kubernetes.io/component: network-policy
    wavegate/joining: "true"
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: wavegate
  policyTypes: [Ingress, Egress]
  egress:
    # The API server's Service, and the port behind it. Its addresses differ from cluster to cluster.
    - ports:
        - {protocol: TCP, port: 443}
        - {protocol: TCP, port: 6443}
