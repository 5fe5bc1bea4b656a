# For every hook. Name the registry that you pushed it to.
image: wavegate:0.2.0
imagePullPolicy: IfNotPresent
# Each must exist before the release is installed.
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
# Above 250, raise Helm's --timeout too. OLM may take ten minutes to unpack a bundle from a slow registry.
timeoutSeconds: 240

# The approver and each preflight also take these:
#   enabled                whether the hook runs; a preflight does by default
#   image, timeoutSeconds  in place of the values above
#   env                    more variables; each of wavegate's flags has one
#   rules, clusterRules    more RBAC rules, in the release's namespace and cluster-wide

troubleshoot:
  # Each is a Job that must pass before an install or an upgrade:
  #   version:
  #     analyzers:
  #       - clusterVersion:
  #           outcomes:
  #             - fail: {when: "< 1.30.0", message: Kubernetes is too old.}
  #             - pass: {message: Kubernetes is new enough.}
  # Beside analyzers it may have collectors, and allowWarnings: true lets the release go ahead despite a warning.
  # Helm does not render them, so {{ .Version }} reaches wavegate. Quote a version such as "1.10".
  # Each gets the rights that permissions.yaml lists, and a check that needs more prints the rule to add.
  # Give a logs collector a namespace, or it may read the log of every pod in the cluster.
  preflights: {}

# An administrator applies the set-up once: the folder cluster, which `wavegate init` writes.
# Under Argo CD, install the health check from manifests/argocd, and give each of the approver's Subscriptions these:
#   annotations:
#     wavegate/hooked: "true"
#     wavegate/image: {{ .Values.wavegate.image | quote }}   # or approver.image, if you set that
# The chart cannot add them. Without them, the Application's health does not follow the approver's verdict.
approver:
  enabled: false
  # Where the Subscriptions are. It must exist. Default: the release's namespace.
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
