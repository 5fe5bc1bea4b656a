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

# An administrator applies the set-up once: the folder cluster, which `wavegate init` writes.
# Under Argo CD, install the health check from manifests/argocd, and give each of the approver's Subscriptions these:
#   annotations:
#     wavegate/hooked: "true"
#     wavegate/image: {{ .Values.wavegate.image | quote }}   # or approver.image, if you set that
# The chart cannot add them. Without them, the Application's health does not follow the approver's verdict.
approver:
  enabled: false
  # Where the Subscriptions are. Default: the release's namespace.
  namespace: ""
  # Default: every pinned Manual Subscription there.
  subscriptions: []
  # Each Subscription's pin, by its name. Saves the wait for Argo CD to update it.
  expect: {}
  # Grants the reads for looking inside a plan. Without them, each approval warns of what was not checked.
  inspectPlans: true
  # API groups whose objects it may list, to check them against a narrower schema.
  inspectObjects: []
  # The catalogs' namespace, where it reads the bundles. It must exist. Outside OpenShift it is usually olm.
  catalogNamespace: openshift-marketplace
  # Under Argo CD, it must be the Subscriptions' wave.
  wave: 0
  # Approve the versions on the way to a pin: true, false or unchecked.
  step: true
  # Make OLM offer the pin. With false, the approver deletes no plan.
  steer: true
  env: []
