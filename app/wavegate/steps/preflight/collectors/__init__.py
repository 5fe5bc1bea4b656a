"""The collectors, by the key that names each in a spec. clusterInfo and clusterResources are read on demand instead."""

from wavegate.steps.preflight.model.fields import SpecKind

_POD = "imagePullSecret name namespace timeout"
_KEYED = "includeAllData includeValue key name namespace selector"
_DATABASE = "parameters tls uri"

COLLECTORS = {
    "certificates": SpecKind("certificates.build", "configMaps secrets"),
    "clickhouse": SpecKind("databases.clickhouse", _DATABASE),
    "configMap": SpecKind("objects.config_map", _KEYED),
    "data": SpecKind("objects.data", "data name"),
    "exec": SpecKind("containers.execute", "args command containerName name namespace selector timeout"),
    "http": SpecKind("http.build", "get name post put"),
    "logs": SpecKind("containers.logs", "containerNames limits name namespace selector timestamps"),
    "mssql": SpecKind("databases.mssql", _DATABASE),
    "mysql": SpecKind("databases.mysql", _DATABASE),
    "nodeMetrics": SpecKind("node_metrics.build", "nodeNames selector"),
    "postgres": SpecKind("databases.postgres", _DATABASE),
    "redis": SpecKind("databases.redis", _DATABASE),
    "registryImages": SpecKind("registry_images.build", "imagePullSecret images insecureSkipVerify namespace"),
    "run": SpecKind("run.run", f"{_POD} args command image imagePullPolicy serviceAccountName"),
    "runDaemonSet": SpecKind("every_node.run_daemon_set", f"{_POD} podSpec"),
    "runPod": SpecKind("run.run_pod", f"{_POD} allowImagePullRetries annotations podSpec"),
    "s3Status": SpecKind("s3.build", "accessKeyID bucketName endpoint insecure region secretAccessKey usePathStyle"),
    "secret": SpecKind("objects.secret", _KEYED),
    "sysctl": SpecKind("every_node.sysctl", f"{_POD} image imagePullPolicy"),
}
