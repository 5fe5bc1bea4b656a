"""The seven types of provider, how users name one, and those that clusterctl knows by name."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from wavegate.core.errors import UsageError
from wavegate.kube.resources import NAMESPACE_PATTERN
from wavegate.rules.versions import is_full_version

CORE = "CoreProvider"
CORE_NAME = "cluster-api"
FLAGS = {
    CORE: "core",
    "BootstrapProvider": "bootstrap",
    "ControlPlaneProvider": "control-plane",
    "InfrastructureProvider": "infrastructure",
    "IPAMProvider": "ipam",
    "RuntimeExtensionProvider": "runtime-extension",
    "AddonProvider": "addon",
}
"""By type, in the order of installation. A flag's name is also the prefix of its providers' labels."""

_NONE = "-"
_DEFAULTS = {CORE: CORE_NAME, "BootstrapProvider": "kubeadm", "ControlPlaneProvider": "kubeadm"}
_REPOSITORIES = {
    CORE: {
        "cluster-api": "kubernetes-sigs/cluster-api",
    },
    "BootstrapProvider": {
        "canonical-kubernetes": "canonical/cluster-api-k8s",
        "k0sproject-k0smotron": "k0sproject/k0smotron",
        "kubeadm": "kubernetes-sigs/cluster-api",
        "kubekey-k3s": "kubesphere/kubekey",
        "microk8s": "canonical/cluster-api-bootstrap-provider-microk8s",
        "rke2": "rancher/cluster-api-provider-rke2",
        "talos": "siderolabs/cluster-api-bootstrap-provider-talos",
    },
    "ControlPlaneProvider": {
        "canonical-kubernetes": "canonical/cluster-api-k8s",
        "hosted-control-plane": "teutonet/cluster-api-provider-hosted-control-plane",
        "k0sproject-k0smotron": "k0sproject/k0smotron",
        "kamaji": "clastix/cluster-api-control-plane-provider-kamaji",
        "kubeadm": "kubernetes-sigs/cluster-api",
        "kubekey-k3s": "kubesphere/kubekey",
        "microk8s": "canonical/cluster-api-control-plane-provider-microk8s",
        "nested": "kubernetes-sigs/cluster-api-provider-nested",
        "rke2": "rancher/cluster-api-provider-rke2",
        "talos": "siderolabs/cluster-api-control-plane-provider-talos",
    },
    "InfrastructureProvider": {
        "aws": "kubernetes-sigs/cluster-api-provider-aws",
        "azure": "kubernetes-sigs/cluster-api-provider-azure",
        "byoh": "vmware-tanzu/cluster-api-provider-bringyourownhost",
        "cloudscale-ch-cloudscale": "cloudscale-ch/cluster-api-provider-cloudscale",
        "cloudstack": "kubernetes-sigs/cluster-api-provider-cloudstack",
        "coxedge": "coxedge/cluster-api-provider-coxedge",
        "digitalocean": "kubernetes-sigs/cluster-api-provider-digitalocean",
        "docker": "kubernetes-sigs/cluster-api",
        "gcp": "kubernetes-sigs/cluster-api-provider-gcp",
        "harvester-harvester": "rancher-sandbox/cluster-api-provider-harvester",
        "hetzner": "syself/cluster-api-provider-hetzner",
        "hivelocity-hivelocity": "hivelocity/cluster-api-provider-hivelocity",
        "huawei": "HuaweiCloudDeveloper/cluster-api-provider-huawei",
        "ibmcloud": "kubernetes-sigs/cluster-api-provider-ibmcloud",
        "ionoscloud-ionoscloud": "ionos-cloud/cluster-api-provider-ionoscloud",
        "k0sproject-k0smotron": "k0sproject/k0smotron",
        "kubekey": "kubesphere/kubekey",
        "kubeswift-io": "kubeswift-io/cluster-api-provider-kubeswift",
        "kubevirt": "kubernetes-sigs/cluster-api-provider-kubevirt",
        "linode-linode": "linode/cluster-api-provider-linode",
        "maas": "spectrocloud/cluster-api-provider-maas",
        "metal-stack": "metal-stack/cluster-api-provider-metal-stack",
        "metal3": "metal3-io/cluster-api-provider-metal3",
        "nested": "kubernetes-sigs/cluster-api-provider-nested",
        "nutanix": "nutanix-cloud-native/cluster-api-provider-nutanix",
        "oci": "oracle/cluster-api-provider-oci",
        "opennebula": "OpenNebula/cluster-api-provider-opennebula",
        "openstack": "kubernetes-sigs/cluster-api-provider-openstack",
        "outscale": "outscale/cluster-api-provider-outscale",
        "oxide": "oxidecomputer/cluster-api-provider-oxide",
        "proxmox": "ionos-cloud/cluster-api-provider-proxmox",
        "scaleway": "scaleway/cluster-api-provider-scaleway",
        "sidero": "siderolabs/sidero",
        "tinkerbell-tinkerbell": "tinkerbell/cluster-api-provider-tinkerbell",
        "vcd": "vmware/cluster-api-provider-cloud-director",
        "vcluster": "loft-sh/cluster-api-provider-vcluster",
        "virtink": "smartxworks/cluster-api-provider-virtink",
        "vsphere": "kubernetes-sigs/cluster-api-provider-vsphere",
        "vultr-vultr": "vultr/cluster-api-provider-vultr",
    },
    "IPAMProvider": {
        "in-cluster": "kubernetes-sigs/cluster-api-ipam-provider-in-cluster",
        "metal3": "metal3-io/ip-address-manager",
        "nutanix": "nutanix-cloud-native/cluster-api-ipam-provider-nutanix",
    },
    "RuntimeExtensionProvider": {
        "nutanix": "nutanix-cloud-native/cluster-api-runtime-extensions-nutanix",
    },
    "AddonProvider": {
        "eitco-cdk8s": "eitco/cluster-api-addon-provider-cdk8s",
        "helm": "kubernetes-sigs/cluster-api-addon-provider-helm",
        "rancher-fleet": "rancher/cluster-api-addon-provider-fleet",
    },
}
"""The providers that clusterctl 1.14 knows by name, each with the GitHub repository that releases it."""


class Provider(NamedTuple):
    type: str
    name: str

    @property
    def label(self) -> str:
        return self.name if self.type == CORE else f"{FLAGS.get(self.type, 'unknown')}-{self.name}"


class Wanted(NamedTuple):
    provider: Provider
    version: str = ""
    by_default: bool = False
    """Nobody asked for it, so it is installed only in a first run."""


def wanted(texts_by_flag: Mapping[str, Sequence[str]]) -> list[Wanted]:
    found: list[Wanted] = []
    for provider_type, flag in FLAGS.items():
        texts = texts_by_flag.get(flag, ())
        if provider_type == CORE and _NONE in texts:
            raise UsageError("--core -: a management cluster cannot do without a core provider")
        if not texts and provider_type in _DEFAULTS:
            found.append(Wanted(Provider(provider_type, _DEFAULTS[provider_type]), by_default=True))
        found += (_parse(provider_type, text) for text in texts if text != _NONE)
    pinned = {each.provider for each in found if each.version}
    return [each for each in dict.fromkeys(found) if each.version or each.provider not in pinned]


def _parse(provider_type: str, text: str) -> Wanted:
    name, colon, version = text.partition(":")
    origin = f"--{FLAGS[provider_type]} {text!r}"
    if not re.fullmatch(NAMESPACE_PATTERN, name.lower()):
        raise UsageError(f"{origin}: write NAME or NAME:VERSION, with a name of letters, digits and hyphens")
    if colon and not is_full_version(version):
        raise UsageError(f"{origin}: write a version such as v1.2.3 after the colon, or the name alone for the latest")
    return Wanted(Provider(provider_type, name.lower()), version)


def builtin_urls() -> dict[Provider, str]:
    return {
        Provider(
            provider_type, name
        ): f"https://github.com/{repository}/releases/latest/{_components_file(provider_type, name)}"
        for provider_type, repositories in _REPOSITORIES.items()
        for name, repository in repositories.items()
    }


def _components_file(provider_type: str, name: str) -> str:
    if provider_type == "RuntimeExtensionProvider":
        return "runtime-extensions-components.yaml"
    if name == "docker":
        return "infrastructure-components-development.yaml"
    return f"{FLAGS[provider_type]}-components.yaml"
