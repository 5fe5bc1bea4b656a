"""The analyzers, by the key that names each in a spec."""

from wavegate.steps.preflight.model.fields import SpecKind

_WORKLOAD = "name namespace namespaces"
_FILE = "collectorName fileName"

ANALYZERS = {
    "certificates": SpecKind("certificates.build"),
    "clickhouse": SpecKind("databases.clickhouse", _FILE),
    "clusterContainerStatuses": SpecKind("container_statuses.build", "namespaces restartCount"),
    "clusterPodStatuses": SpecKind("pod_statuses.build", "namespaces"),
    "clusterResource": SpecKind(
        "cluster_resource.build",
        "apiVersion clusterScoped collectorName expectedValue kind name namespace regex regexGroups yamlPath",
    ),
    "clusterVersion": SpecKind("cluster_version.build"),
    "configMap": SpecKind("presence.config_map", "configMapName key namespace"),
    "containerRuntime": SpecKind("container_runtime.build"),
    "customResourceDefinition": SpecKind("presence.custom_resource_definition", "customResourceDefinitionName"),
    "deploymentStatus": SpecKind("workloads.deployment", _WORKLOAD),
    "distribution": SpecKind("distribution.build"),
    "event": SpecKind("event.build", "collectorName kind namespace reason regex"),
    "http": SpecKind("http.build", "collectorName"),
    "imagePullSecret": SpecKind("presence.image_pull_secret", "registryName"),
    "ingress": SpecKind("presence.ingress", "ingressName namespace"),
    "ingressClass": SpecKind("presence.ingress_class", "ingressClassName"),
    "jobStatus": SpecKind("workloads.job", _WORKLOAD),
    "jsonCompare": SpecKind("compare.json_compare", f"{_FILE} jsonPath path value"),
    "mssql": SpecKind("databases.mssql", _FILE),
    "mysql": SpecKind("databases.mysql", _FILE),
    "nodeMetrics": SpecKind("node_metrics.build", "collectorName filters"),
    "nodeResources": SpecKind("node_resources.build", "filters ignoreIfNoFiles"),
    "postgres": SpecKind("databases.postgres", _FILE),
    "redis": SpecKind("databases.redis", _FILE),
    "registryImages": SpecKind("registry_images.build", "collectorName"),
    "replicasetStatus": SpecKind("workloads.replica_set", f"{_WORKLOAD} selector"),
    "s3Status": SpecKind("databases.s3_status", _FILE),
    "secret": SpecKind("presence.secret", "key namespace secretName"),
    "statefulsetStatus": SpecKind("workloads.stateful_set", _WORKLOAD),
    "storageClass": SpecKind("presence.storage_class", "storageClassName"),
    "sysctl": SpecKind("sysctl.build"),
    "textAnalyze": SpecKind("text.build", f"{_FILE} excludeFiles ignoreIfNoFiles regex regexGroups"),
    "yamlCompare": SpecKind("compare.yaml_compare", f"{_FILE} path value"),
    # Not in troubleshoot.
    "clusterOperators": SpecKind("openshift.cluster_operators", "names"),
    "clusterUpgrade": SpecKind("openshift.cluster_upgrade"),
    "machineConfigPools": SpecKind("openshift.machine_config_pools", "names"),
    "openshiftVersion": SpecKind("openshift.version"),
    "operatorVersion": SpecKind("operator_version.build", "namespace subscription"),
}
