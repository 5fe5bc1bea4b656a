# For every hook. Name the registry that you pushed it to.
image: wavegate:0.1.0
imagePullPolicy: IfNotPresent
imagePullSecrets: []
nodeSelector: {}
tolerations: []
resources:
  requests:
    cpu: 10m
    memory: 32Mi
  limits:
    cpu: 100m
    memory: 128Mi
# A Job's own deadline is 45 s later, and so within the five minutes that Helm waits by default.
timeoutSeconds: 240

troubleshoot:
  # Each is a Job that must pass before an install or an upgrade:
  #   version:
  #     analyzers:
  #       - clusterVersion:
  #           outcomes:
  #             - fail: {when: "< 1.30.0", message: Kubernetes is too old.}
  #             - pass: {message: Kubernetes is new enough.}
  preflights: {}

# Confines every approver on the cluster, so set it in one release only. Needs Kubernetes 1.30.
steeringPolicy: false

# Under Argo CD, install the health check from manifests/argocd, and give each of the approver's Subscriptions these:
#   annotations:
#     wavegate/hooked: "true"
#     wavegate/image: {{ .Values.wavegate.image | quote }}   # or approver.image, if you set that
# The chart cannot add them. Without them, the Application's health does not follow the approver's verdict.
approver:
  enabled: false
  # Where the Subscriptions are. Default: the release's namespace.
  namespace: ""
  # Default: every pinned Manual Subscription there. Naming them keeps it from patching any other, unless it replans.
  subscriptions: []
  # Each Subscription's pin, by its name. Saves the wait for Argo CD to update it.
  expect: {}
  # Grants the cluster-wide reads for looking inside a plan. Without them, each approval warns of what was not checked.
  inspectPlans: false
  # API groups whose objects it may list, to check them against a narrower schema.
  inspectObjects: []
  # Where either of those two lets it read the bundles. It must exist.
  catalogNamespace: openshift-marketplace
  # Under Argo CD, it must be the Subscriptions' wave.
  wave: 0
  # Approve the versions on the way to a pin: true, false or unchecked.
  step: false
  # Each turns that setting on and grants its rights. Read docs/steering.md first.
  replan: false
  steer: false
  env: []
