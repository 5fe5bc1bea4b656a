"""Whether a database answers, and its version. A failure to connect is a finding, and no failure of the collector."""

from functools import partial

from wavegate.core.errors import WavegateError
from wavegate.core.text import concealing, passwords_in, shorten
from wavegate.formats.go_text.json_text import go_json
from wavegate.formats.yamldoc import Node
from wavegate.steps.preflight.collectors import common, drivers, tls
from wavegate.steps.preflight.model import paths
from wavegate.steps.preflight.model.fields import required
from wavegate.steps.preflight.model.paths import Files
from wavegate.steps.preflight.runtime.collector import Collector
from wavegate.steps.preflight.runtime.context import CollectorContext


def _build(kind: str, spec: Node) -> Collector:
    uri, settings, parameters = required(spec["uri"]), tls.read(spec["tls"]), spec["parameters"].texts()
    path = paths.join(kind, f"{spec['collectorName'].text() or kind}.json")

    def collect(context: CollectorContext) -> Files:
        try:
            version, variables = getattr(drivers, kind)(drivers.Target(context, uri, settings, parameters))
            record = {"isConnected": True, "version": version, **common.without_empty(variables=variables)}
        except ImportError as error:
            raise common.missing_driver() from error
        except WavegateError:
            raise
        except Exception as error:  # noqa: BLE001 - each driver has its own errors, and raises built-in ones too
            wordings = drivers.go_wording(kind, uri, error), " ".join(str(error).split())
            shown = (shorten(concealing(each, passwords_in(uri))) for each in wordings)
            record = {"isConnected": False, **common.failure("error", *shown)}
        return {path: go_json(record, indent=None)}

    return Collector((paths.literal(path),), collect, tls.permissions(settings))


clickhouse, mssql, mysql, postgres, redis = (
    partial(_build, kind) for kind in ("clickhouse", "mssql", "mysql", "postgres", "redis")
)
