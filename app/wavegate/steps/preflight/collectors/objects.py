"""data, secret and configMap: text from the spec, or whether an object and its key exist."""

from wavegate.formats.go_json import go_json
from wavegate.formats.yamldoc import Node
from wavegate.kube.client import Query
from wavegate.kube.resources import Permission, RawObject, values_of
from wavegate.steps.preflight.collectors import common
from wavegate.steps.preflight.model import paths
from wavegate.steps.preflight.model.builtin_kinds import GET_CONFIG_MAP, GET_SECRET
from wavegate.steps.preflight.model.paths import Files
from wavegate.steps.preflight.runtime.collector import Collector, CollectorContext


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

    def file_for(context: CollectorContext, own_name: str, raw: RawObject | None) -> tuple[str, bytes]:
        values = values_of(raw or {}, encoded=kind == "secret")
        included = {
            each: value.decode(errors="replace")
            for each, value in values.items()
            if with_all or (with_value and each == key)
        }
        if kind == "secret":
            for text in included.values():
                context.conceal(text)
                # As a pattern would find it in the file.
                context.conceal(go_json(text)[1:-1].decode())
        record = {
            "namespace": namespace or context.namespace,
            "name": own_name,
            "key": key,
            f"{kind}Exists": raw is not None,
            "keyExists": key in values,
            **common.without_empty(
                **{"data": dict(sorted(included.items()))} if with_all else {"value": included.get(key)}
            ),
        }
        path = paths.join(folder, namespace or context.namespace, own_name, key) + ".json"
        return path, context.keep(go_json(record))

    def collect(context: CollectorContext) -> Files:
        where = namespace or context.namespace
        if not name:
            query = Query(permission, where, labels=labels, page_size=20)
            return dict(context.client.list(query, lambda raw: file_for(context, raw["metadata"]["name"], raw)).items)
        return dict([file_for(context, name, context.client.find(permission, where, name))])

    pattern = paths.join(folder, namespace or "*", paths.literal(name) or "*", paths.literal(key)) + ".json"
    return Collector((pattern,), collect, (permission.within(namespace).named(*filter(None, [name])),))
