"""The analyzers, by the key that names each in a spec."""

from wavegate.steps.preflight.model.fields import Kind

_WORKLOAD = "name namespace namespaces"
_FILE = "collectorName fileName"

ANALYZERS = {
    "certificates": Kind("certificates.build"),
    "clickhouse": Kind("databases.clickhouse", _FILE),
    "clusterContainerStatuses": Kind("container_statuses.build", "namespaces restartCount"),
    "clusterPodStatuses": Kind("pod_statuses.build", "namespaces"),
    "clusterResource": Kind(
        "cluster_resource.build",
        "apiVersion clusterScoped collectorName expectedValue kind name namespace regex regexGroups yamlPath",
    ),
    "clusterVersion": Kind("cluster_version.build"),
    "configMap": Kind("presence.config_map", "configMapName key namespace"),
    "containerRuntime": Kind("container_runtime.build"),
    "customResourceDefinition": Kind("presence.custom_resource_definition", "customResourceDefinitionName"),
    "deploymentStatus": Kind("workloads.deployment", _WORKLOAD),
    "distribution": Kind("distribution.build"),
    "event": Kind("event.build", "collectorName kind namespace reason regex"),
    "http": Kind("http.build", "collectorName"),
    "imagePullSecret": Kind("presence.image_pull_secret", "registryName"),
    "ingress": Kind("presence.ingress", "ingressName namespace"),
    "ingressClass": Kind("presence.ingress_class", "ingressClassName"),
    "jobStatus": Kind("workloads.job", _WORKLOAD),
    "jsonCompare": Kind("compare.json_compare", f"{_FILE} jsonPath path value"),
    "mssql": Kind("databases.mssql", _FILE),
    "mysql": Kind("databases.mysql", _FILE),
    "nodeMetrics": Kind("node_metrics.build", "collectorName filters"),
    "nodeResources": Kind("node_resources.build", "filters ignoreIfNoFiles"),
    "postgres": Kind("databases.postgres", _FILE),
    "redis": Kind("databases.redis", _FILE),
    "registryImages": Kind("registry_images.build", "collectorName"),
    "replicasetStatus": Kind("workloads.replica_set", f"{_WORKLOAD} selector"),
    "s3Status": Kind("databases.s3_status", _FILE),
    "secret": Kind("presence.secret", "key namespace secretName"),
    "statefulsetStatus": Kind("workloads.stateful_set", _WORKLOAD),
    "storageClass": Kind("presence.storage_class", "storageClassName"),
    "sysctl": Kind("sysctl.build"),
    "textAnalyze": Kind("text.build", f"{_FILE} excludeFiles ignoreIfNoFiles regex regexGroups"),
    "yamlCompare": Kind("compare.yaml_compare", f"{_FILE} path value"),
    # Not in troubleshoot.
    "clusterOperators": Kind("openshift.cluster_operators", "names"),
    "clusterUpgrade": Kind("openshift.cluster_upgrade"),
    "machineConfigPools": Kind("openshift.machine_config_pools", "names"),
    "openshiftVersion": Kind("openshift.version"),
    "operatorVersion": Kind("operator_version.build", "namespace subscription"),
}
