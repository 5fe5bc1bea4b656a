"""The built-in kinds that preflights read, under the names that troubleshoot gives their files."""

from typing import NamedTuple

from wavegate.kube.resources import Permission, RawObject, Resource


class Listable(NamedTuple):
    kind: str
    permission: Permission
    namespaced: bool

    @classmethod
    def of(cls, api_version: str, plural: str, kind: str, *, namespaced: bool = True) -> "Listable":
        group, _, version = api_version.rpartition("/")
        return cls(kind, Permission(Resource(group, version, plural), ("list",)), namespaced)

    def typed(self, raw: RawObject) -> RawObject:
        """The items of a built-in list come without kind and apiVersion."""
        return {"kind": self.kind, "apiVersion": self.permission.resource.api_version, **raw}


_ADMISSION, _NETWORKING = "admissionregistration.k8s.io/v1", "networking.k8s.io/v1"
_RBAC, _STORAGE = "rbac.authorization.k8s.io/v1", "storage.k8s.io/v1"
_CLUSTER_WIDE = {
    "certificatesigningrequests": ("certificates.k8s.io/v1", "certificatesigningrequests", "CertificateSigningRequest"),
    "clusterrolebindings": (_RBAC, "clusterrolebindings", "ClusterRoleBinding"),
    "clusterroles": (_RBAC, "clusterroles", "ClusterRole"),
    "custom-resource-definitions": ("apiextensions.k8s.io/v1", "customresourcedefinitions", "CustomResourceDefinition"),
    "ingress-classes": (_NETWORKING, "ingressclasses", "IngressClass"),
    "mutating-webhook-configurations": (_ADMISSION, "mutatingwebhookconfigurations", "MutatingWebhookConfiguration"),
    "namespaces": ("v1", "namespaces", "Namespace"),
    "nodes": ("v1", "nodes", "Node"),
    "priorityclasses": ("scheduling.k8s.io/v1", "priorityclasses", "PriorityClass"),
    "pvs": ("v1", "persistentvolumes", "PersistentVolume"),
    "storage-classes": (_STORAGE, "storageclasses", "StorageClass"),
    "validating-webhook-configurations": (
        _ADMISSION,
        "validatingwebhookconfigurations",
        "ValidatingWebhookConfiguration",
    ),
    "volumeattachments": (_STORAGE, "volumeattachments", "VolumeAttachment"),
}
_NAMESPACED = {
    "configmaps": ("v1", "configmaps", "ConfigMap"),
    "cronjobs": ("batch/v1", "cronjobs", "CronJob"),
    "daemonsets": ("apps/v1", "daemonsets", "DaemonSet"),
    "deployments": ("apps/v1", "deployments", "Deployment"),
    "endpoints": ("v1", "endpoints", "Endpoints"),
    "endpointslices": ("discovery.k8s.io/v1", "endpointslices", "EndpointSlice"),
    "events": ("v1", "events", "Event"),
    "ingress": (_NETWORKING, "ingresses", "Ingress"),
    "jobs": ("batch/v1", "jobs", "Job"),
    "leases": ("coordination.k8s.io/v1", "leases", "Lease"),
    "limitranges": ("v1", "limitranges", "LimitRange"),
    "network-policy": (_NETWORKING, "networkpolicies", "NetworkPolicy"),
    "pod-disruption-budgets": ("policy/v1", "poddisruptionbudgets", "PodDisruptionBudget"),
    "pods": ("v1", "pods", "Pod"),
    "pvcs": ("v1", "persistentvolumeclaims", "PersistentVolumeClaim"),
    "replicasets": ("apps/v1", "replicasets", "ReplicaSet"),
    "resource-quota": ("v1", "resourcequotas", "ResourceQuota"),
    "rolebindings": (_RBAC, "rolebindings", "RoleBinding"),
    "roles": (_RBAC, "roles", "Role"),
    "serviceaccounts": ("v1", "serviceaccounts", "ServiceAccount"),
    "services": ("v1", "services", "Service"),
    "statefulsets": ("apps/v1", "statefulsets", "StatefulSet"),
}

BY_FILE_NAME = {
    **{name: Listable.of(*row, namespaced=False) for name, row in _CLUSTER_WIDE.items()},
    **{name: Listable.of(*row) for name, row in _NAMESPACED.items()},
}
LIST = {each.kind: each.permission for each in BY_FILE_NAME.values()}
"""The permission to list each, by kind."""
LIST_SECRETS = Permission(Resource("", "v1", "secrets"), ("list",))
GET_SECRET = Permission(Resource("", "v1", "secrets"), ("get",))
GET_CONFIG_MAP = Permission(Resource("", "v1", "configmaps"), ("get",))
GET_LOG = Permission(Resource("", "v1", "pods/log"), ("get",))
