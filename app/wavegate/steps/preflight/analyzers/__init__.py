"""The analyzers, by the key that names each in a spec."""

from wavegate.steps.preflight.analyzers import (
    cluster_version,
    container_runtime,
    distribution,
    node_resources,
    presence,
)
from wavegate.steps.preflight.checks import Analyzer

ANALYZERS = {
    "clusterVersion": Analyzer(cluster_version.build),
    "containerRuntime": Analyzer(container_runtime.build),
    "customResourceDefinition": Analyzer(presence.custom_resource_definition, ("customResourceDefinitionName",)),
    "distribution": Analyzer(distribution.build),
    "nodeResources": Analyzer(node_resources.build, ("filters", "ignoreIfNoFiles")),
    "storageClass": Analyzer(presence.storage_class, ("storageClassName",)),
}
