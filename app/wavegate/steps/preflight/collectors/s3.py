"""s3Status: whether a bucket can be reached with the given keys."""

import ipaddress
from typing import Any
from urllib.parse import urlsplit

from urllib3 import Timeout

from wavegate.core import web
from wavegate.core.text import concealing, shorten
from wavegate.core.tls import trusting
from wavegate.formats import go_errors
from wavegate.formats.go_json import go_json
from wavegate.formats.yamldoc import Node
from wavegate.steps.preflight.collectors import common
from wavegate.steps.preflight.model import paths
from wavegate.steps.preflight.model.fields import required
from wavegate.steps.preflight.model.paths import Files
from wavegate.steps.preflight.runtime.collector import Collector, CollectorContext

_SECONDS = 30


def build(spec: Node) -> Collector:
    bucket = required(spec["bucketName"])
    endpoint, region, key, secret = (
        spec[field].text().strip() for field in ("endpoint", "region", "accessKeyID", "secretAccessKey")
    )
    path_style, insecure = spec["usePathStyle"].boolean(), spec["insecure"].boolean()
    path = paths.join("s3Status", f"{spec['collectorName'].text() or 's3Status'}.json")
    url = endpoint if "://" in endpoint else f"https://{endpoint or 's3.amazonaws.com'}"

    def why_unreachable() -> str:
        from minio import Minio

        with web.pool_for(url, trusting(verify=not insecure)) as pool:
            pool.connection_pool_kw["timeout"] = Timeout(total=_SECONDS)
            client: Any = Minio(
                endpoint=urlsplit(url).netloc,
                access_key=key or None,
                secret_key=secret or None,
                secure=url.startswith("https"),
                region=region or "us-east-1",
                http_client=pool,
            )
            client.disable_virtual_style_endpoint()
            try:
                ipaddress.ip_address(urlsplit(url).hostname or "")
            except ValueError:
                if not path_style:
                    client.enable_virtual_style_endpoint()
            return "" if client.bucket_exists(bucket_name=bucket) else f"there is no bucket {bucket}"

    def collect(_context: CollectorContext) -> Files:
        wording = ""
        try:
            error = why_unreachable()
        except ImportError as failure:
            raise common.missing_driver() from failure
        except Exception as failure:  # noqa: BLE001 - the library raises its own errors, urllib3's and built-in ones
            error = shorten(concealing(str(failure), [secret]))
            wording = go_errors.of_request(failure, "HEAD", f"{url.rstrip('/')}/{bucket}")
        record = {
            "bucketName": bucket,
            **common.without_empty(endpoint=endpoint, region=region),
            "isConnected": not error,
            **common.without_empty(**common.failure("error", wording, error)),
        }
        return {path: go_json(record, indent=None)}

    return Collector((paths.literal(path),), collect)
