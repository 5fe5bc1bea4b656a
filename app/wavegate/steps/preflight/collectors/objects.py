"""data, secret and configMap."""

from wavegate.formats.go_text.json_text import go_json
from wavegate.formats.yamldoc import Node
from wavegate.kube.client import Query
from wavegate.kube.errors import NotFoundError
from wavegate.kube.resources import Permission, RawObject, values_of
from wavegate.steps.preflight import paths
from wavegate.steps.preflight.catalogue import GET_CONFIG_MAP, GET_SECRET
from wavegate.steps.preflight.checks import Collector, Files
from wavegate.steps.preflight.collectors import common
from wavegate.steps.preflight.site import Site


def data(spec: Node) -> Collector:
    path = paths.join(spec["name"].text(), spec["collectorName"].text())
    content = spec["data"].text().encode()
    return Collector((paths.literal(path),), lambda _: {path: content})


def secret(spec: Node) -> Collector:
    return _keyed("secret", GET_SECRET, spec)


def config_map(spec: Node) -> Collector:
    return _keyed("configMap", GET_CONFIG_MAP, spec)


def _keyed(kind: str, get: Permission, spec: Node) -> Collector:
    name, namespace, key = (spec[field].text().strip() for field in ("name", "namespace", "key"))
    labels, folder = common.selector(spec), f"{kind.lower()}s"
    with_value, with_all = spec["includeValue"].boolean(), spec["includeAllData"].boolean()
    if not name and not labels:
        raise spec.error("needs a name or a selector")
    permission = get if name else get._replace(verbs=("list",))

    def file_for(site: Site, own_name: str, raw: RawObject | None) -> tuple[str, bytes]:
        values = values_of(raw or {}, encoded=kind == "secret")
        included = {
            each: value.decode(errors="replace")
            for each, value in values.items()
            if with_all or (with_value and each == key)
        }
        if kind == "secret":
            for text in included.values():
                site.conceal(text)
                # As a pattern would find it in the file.
                site.conceal(go_json(text)[1:-1].decode())
        record = {
            "namespace": namespace or site.namespace,
            "name": own_name,
            "key": key,
            f"{kind}Exists": raw is not None,
            "keyExists": key in values,
            **common.without_empty(
                **{"data": dict(sorted(included.items()))} if with_all else {"value": included.get(key)}
            ),
        }
        return paths.join(folder, namespace or site.namespace, own_name, key) + ".json", site.keep(go_json(record))

    def collect(site: Site) -> Files:
        where = namespace or site.namespace
        if not name:
            query = Query(permission, where, labels=labels, page_size=20)
            return dict(site.client.list(query, lambda raw: file_for(site, raw["metadata"]["name"], raw)).items)
        try:
            raw = site.client.get(permission, where, name)
        except NotFoundError:
            raw = None
        return dict([file_for(site, name, raw)])

    pattern = paths.join(folder, namespace or "*", paths.literal(name) or "*", paths.literal(key)) + ".json"
    return Collector((pattern,), collect, (permission.within(namespace).named(*filter(None, [name])),))
