"""The cluster's set-up, and a hook as the folder that `init` writes makes it."""

import yaml

from lab import ROOT
from tests.support.gitops import built, run, subscription, write

SET_UP = ROOT / "kustomize/cluster"


def built_hook(folder, namespace, own_lines=""):
    """The Subscription widgets and its hook. `own_lines` are added to the folder's own kustomization."""
    kustomization = {"namespace": namespace, "resources": ["operator.yaml"], "components": ["../wavegate"]}
    manifest = subscription("widgets", source="main")
    write(folder / "app", {"operator.yaml": manifest, "kustomization.yaml": kustomization})
    run(folder, "init", "wavegate", "--image=registry.example.com/wavegate", code=0)
    with (folder / "wavegate/kustomization.yaml").open("a") as file:
        file.write(own_lines)
    return list(yaml.safe_load_all(built(folder / "app")))


def may(cluster, account, verb, resource, namespace, name=""):
    """Whether RBAC lets NAMESPACE:ACCOUNT do that to one of OLM's resources."""
    attributes = {"group": "operators.coreos.com", "resource": resource, "verb": verb}
    spec = {
        "user": f"system:serviceaccount:{account}",
        "groups": ["system:serviceaccounts", "system:authenticated"],
        "resourceAttributes": attributes | {"namespace": namespace, "name": name},
    }
    review = cluster.api.call("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", {"spec": spec})
    return review["status"]["allowed"]
