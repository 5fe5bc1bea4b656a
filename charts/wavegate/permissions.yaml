# What each analyzer and collector asks of the API server. Those that are not here ask nothing, or are a special case in
# templates/_permissions.tpl. `otherwise` is where one looks that names no namespace, if not in the release's; * is all.
analyzers:
  clusterContainerStatuses: {lists: [pods], otherwise: "*"}
  clusterOperators: {cluster: [clusteroperators.config.openshift.io]}
  clusterPodStatuses: {lists: [pods], otherwise: "*"}
  clusterUpgrade: {cluster: [clusterversions.config.openshift.io]}
  containerRuntime: {cluster: [nodes]}
  customResourceDefinition: {cluster: [customresourcedefinitions.apiextensions.k8s.io]}
  deploymentStatus: {lists: [deployments.apps], workload: true}
  distribution: {cluster: [nodes]}
  event: {lists: [events], otherwise: default}
  imagePullSecret: {cluster: [secrets]}
  ingress: {lists: [ingresses.networking.k8s.io]}
  ingressClass: {cluster: [ingressclasses.networking.k8s.io]}
  jobStatus: {lists: [jobs.batch], workload: true}
  machineConfigPools: {cluster: [machineconfigpools.machineconfiguration.openshift.io]}
  nodeResources: {cluster: [nodes]}
  openshiftVersion: {cluster: [clusterversions.config.openshift.io]}
  operatorVersion: {lists: [subscriptions.operators.coreos.com, clusterserviceversions.operators.coreos.com]}
  replicasetStatus: {lists: [replicasets.apps], workload: true}
  statefulsetStatus: {lists: [statefulsets.apps], workload: true}
  storageClass: {cluster: [storageclasses.storage.k8s.io]}

collectors:
  exec: {verbs: {pods: [list], pods/exec: [get, create]}}
  logs: {verbs: {pods: [list], pods/log: [get]}, otherwise: "*"}
  nodeMetrics: {verbs: {nodes/proxy: [get]}, cluster: [nodes], otherwise: "*"}
  run: {verbs: {pods: [create, get, delete], pods/log: [get]}, startsPods: true}
  runDaemonSet: {verbs: {daemonsets.apps: [create, get, delete], pods: [list], pods/log: [get]}, startsPods: true}
  runPod: {verbs: {pods: [create, get, delete], pods/log: [get]}, startsPods: true}
  sysctl: {verbs: {pods: [create, get, delete], pods/log: [get]}, cluster: [nodes], startsPods: true}

# The built-in kinds, by the names of their files under cluster-resources/.
kinds:
  certificatesigningrequests:
    kind: CertificateSigningRequest
    resource: certificatesigningrequests.certificates.k8s.io
  clusterrolebindings: {kind: ClusterRoleBinding, resource: clusterrolebindings.rbac.authorization.k8s.io}
  clusterroles: {kind: ClusterRole, resource: clusterroles.rbac.authorization.k8s.io}
  configmaps: {kind: ConfigMap, resource: configmaps, namespaced: true}
  cronjobs: {kind: CronJob, resource: cronjobs.batch, namespaced: true}
  custom-resource-definitions:
    kind: CustomResourceDefinition
    resource: customresourcedefinitions.apiextensions.k8s.io
  daemonsets: {kind: DaemonSet, resource: daemonsets.apps, namespaced: true}
  deployments: {kind: Deployment, resource: deployments.apps, namespaced: true}
  endpoints: {kind: Endpoints, resource: endpoints, namespaced: true}
  endpointslices: {kind: EndpointSlice, resource: endpointslices.discovery.k8s.io, namespaced: true}
  events: {kind: Event, resource: events, namespaced: true}
  ingress: {kind: Ingress, resource: ingresses.networking.k8s.io, namespaced: true}
  ingress-classes: {kind: IngressClass, resource: ingressclasses.networking.k8s.io}
  jobs: {kind: Job, resource: jobs.batch, namespaced: true}
  leases: {kind: Lease, resource: leases.coordination.k8s.io, namespaced: true}
  limitranges: {kind: LimitRange, resource: limitranges, namespaced: true}
  mutating-webhook-configurations:
    kind: MutatingWebhookConfiguration
    resource: mutatingwebhookconfigurations.admissionregistration.k8s.io
  namespaces: {kind: Namespace, resource: namespaces}
  network-policy: {kind: NetworkPolicy, resource: networkpolicies.networking.k8s.io, namespaced: true}
  nodes: {kind: Node, resource: nodes}
  pod-disruption-budgets: {kind: PodDisruptionBudget, resource: poddisruptionbudgets.policy, namespaced: true}
  pods: {kind: Pod, resource: pods, namespaced: true}
  priorityclasses: {kind: PriorityClass, resource: priorityclasses.scheduling.k8s.io}
  pvcs: {kind: PersistentVolumeClaim, resource: persistentvolumeclaims, namespaced: true}
  pvs: {kind: PersistentVolume, resource: persistentvolumes}
  replicasets: {kind: ReplicaSet, resource: replicasets.apps, namespaced: true}
  resource-quota: {kind: ResourceQuota, resource: resourcequotas, namespaced: true}
  rolebindings: {kind: RoleBinding, resource: rolebindings.rbac.authorization.k8s.io, namespaced: true}
  roles: {kind: Role, resource: roles.rbac.authorization.k8s.io, namespaced: true}
  serviceaccounts: {kind: ServiceAccount, resource: serviceaccounts, namespaced: true}
  services: {kind: Service, resource: services, namespaced: true}
  statefulsets: {kind: StatefulSet, resource: statefulsets.apps, namespaced: true}
  storage-classes: {kind: StorageClass, resource: storageclasses.storage.k8s.io}
  validating-webhook-configurations:
    kind: ValidatingWebhookConfiguration
    resource: validatingwebhookconfigurations.admissionregistration.k8s.io
  volumeattachments: {kind: VolumeAttachment, resource: volumeattachments.storage.k8s.io}
