"""The collectors, by the key that names each in a spec. clusterInfo and clusterResources are read on demand instead."""

from wavegate.steps.preflight.model.fields import Kind

_POD = "imagePullSecret name namespace timeout"
_KEYED = "includeAllData includeValue key name namespace selector"
_DATABASE = "parameters tls uri"

COLLECTORS = {
    "certificates": Kind("certificates.build", "configMaps secrets"),
    "clickhouse": Kind("databases.clickhouse", _DATABASE),
    "configMap": Kind("objects.config_map", _KEYED),
    "data": Kind("objects.data", "data name"),
    "exec": Kind("containers.execute", "args command containerName name namespace selector timeout"),
    "http": Kind("http.build", "get name post put"),
    "logs": Kind("containers.logs", "containerNames limits name namespace selector timestamps"),
    "mssql": Kind("databases.mssql", _DATABASE),
    "mysql": Kind("databases.mysql", _DATABASE),
    "nodeMetrics": Kind("node_metrics.build", "nodeNames selector"),
    "postgres": Kind("databases.postgres", _DATABASE),
    "redis": Kind("databases.redis", _DATABASE),
    "registryImages": Kind("registry_images.build", "imagePullSecret images insecureSkipVerify namespace"),
    "run": Kind("run.run", f"{_POD} args command image imagePullPolicy serviceAccountName"),
    "runDaemonSet": Kind("every_node.run_daemon_set", f"{_POD} podSpec"),
    "runPod": Kind("run.run_pod", f"{_POD} allowImagePullRetries annotations podSpec"),
    "s3Status": Kind("s3.build", "accessKeyID bucketName endpoint insecure region secretAccessKey usePathStyle"),
    "secret": Kind("objects.secret", _KEYED),
    "sysctl": Kind("every_node.sysctl", f"{_POD} image imagePullPolicy"),
}
