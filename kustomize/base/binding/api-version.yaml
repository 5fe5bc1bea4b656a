# No namePrefix or nameSuffix reaches an object of this kind.
apiVersion: apiregistration.k8s.io/wavegate
kind: APIService
metadata:
  name: unfinished.invalid/hook
  annotations:
    config.kubernetes.io/local-config: "true"
