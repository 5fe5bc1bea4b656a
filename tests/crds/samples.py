"""Small CRDs, and files of them."""

import yaml

KIND = "CustomResourceDefinition"
TEXT = {"type": "string"}


def version(name="v1", fields=None, *, storage=True, **more):
    spec = {"type": "object", "properties": {"colour": TEXT} if fields is None else fields}
    schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
    return {"name": name, "served": True, "storage": storage, "schema": schema, **more}


def crd(group, kind="Widget", fields=None, *, short=(), metadata=None, **spec):
    plural = f"{kind.lower()}s"
    names = {"kind": kind, "plural": plural} | ({"shortNames": list(short)} if short else {})
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": KIND,
        "metadata": {"name": f"{plural}.{group}", **(metadata or {})},
        "spec": {"group": group, "scope": "Namespaced", "names": names, "versions": [version(fields=fields)], **spec},
    }


def webhook(bundle):
    config = {"service": {"namespace": "default", "name": "converter"}, "caBundle": bundle}
    return {"strategy": "Webhook", "webhook": {"conversionReviewVersions": ["v1"], "clientConfig": config}}


def saved(folder, *documents, name="crds.yaml"):
    path = folder / name
    path.write_text(yaml.dump_all(documents, Dumper=yaml.CSafeDumper))
    return path


def fields_of(live):
    return live["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"]
