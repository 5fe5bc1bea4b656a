"""Whether a database answers, and its version. A failure to connect is a finding, and no failure of the collector.

Connection strings are read as troubleshoot's Go drivers read them.
"""

import contextlib
import re
import socket
import ssl
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from wavegate.core import web
from wavegate.core.errors import WavegateError
from wavegate.core.text import concealing, passwords_in, shorten
from wavegate.formats import go_errors
from wavegate.formats.go_json import go_json
from wavegate.formats.yamldoc import Node
from wavegate.steps.preflight.collectors import common, tls
from wavegate.steps.preflight.collectors.tls import TlsSettings
from wavegate.steps.preflight.model import paths
from wavegate.steps.preflight.model.fields import required
from wavegate.steps.preflight.model.paths import Files
from wavegate.steps.preflight.runtime.collector import CollectionError, Collector, CollectorContext

_SECONDS = 10
_PORTS = {"clickhouse": 9000, "mssql": 1433, "mysql": 3306, "postgres": 5432, "redis": 6379}
_MSSQL_ENCRYPTION = {"true": "require", "strict": "require", "disable": "off"}
_GO_MYSQL = r"(?:([^:@]*)(?::(.*))?@)?(?:(tcp[46]?|unix)(?:\((.*?)\))?)?/([^?/]*)(?:\?(.*))?"
Answer = tuple[str, dict[str, str]]
"""The version, and the variables that were asked for."""


class DatabaseTarget(NamedTuple):
    context: CollectorContext
    uri: str
    tls: TlsSettings | None
    parameters: Sequence[str]


class DatabaseAddress(NamedTuple):
    scheme: str
    host: str
    port: int | None
    user: str
    password: str
    database: str
    options: dict[str, str]


def _build(kind: str, ask: Callable[[DatabaseTarget], Answer], spec: Node) -> Collector:
    uri, settings, parameters = required(spec["uri"]), tls.read(spec["tls"]), spec["parameters"].texts()
    path = paths.join(kind, f"{spec['collectorName'].text() or kind}.json")

    def collect(context: CollectorContext) -> Files:
        try:
            version, variables = ask(DatabaseTarget(context, uri, settings, parameters))
            record = {"isConnected": True, "version": version, **common.without_empty(variables=variables)}
        except ImportError as error:
            raise common.missing_driver() from error
        except WavegateError:
            raise
        except Exception as error:  # noqa: BLE001 - each driver has its own errors, and raises built-in ones too
            wordings = _go_wording(kind, uri, error), " ".join(str(error).split())
            shown = (shorten(concealing(each, passwords_in(uri))) for each in wordings)
            record = {"isConnected": False, **common.failure("error", *shown)}
        return {path: go_json(record, indent=None)}

    return Collector((paths.literal(path),), collect, tls.permissions(settings))


def _ask_postgres(target: DatabaseTarget) -> Answer:
    import psycopg
    from psycopg.conninfo import conninfo_to_dict

    try:
        options: dict[str, Any] = {"connect_timeout": _SECONDS, **conninfo_to_dict(_for_libpq(target.uri))}
    except psycopg.Error:
        raise _malformed() from None
    with tls.as_files(target.context, target.tls or TlsSettings()) as (authority, certificate, key):
        if target.tls:
            files = {"sslrootcert": authority if target.tls.verify else "", "sslcert": certificate, "sslkey": key}
            options |= {name: path for name, path in files.items() if path}
            options["sslmode"] = options.get("sslmode", "verify-full") if target.tls.verify else "require"
        # Go falls back on the system's CAs, where libpq would look in a home folder.
        if options.get("sslmode", "").startswith("verify") and "sslrootcert" not in options:
            options["sslrootcert"] = ssl.get_default_verify_paths().cafile
        with psycopg.connect(**options) as connection:
            return _matched(r"PostgreSQL ([0-9.]+)", connection.execute("select version()").fetchone()), {}


def _for_libpq(uri: str) -> str:
    """Go's driver allows an @ in a password, and passes unknown parameters to the server. libpq does neither."""
    from psycopg.pq import Conninfo

    if (url := re.fullmatch(r"(postgres(?:ql)?://)(?:([^/?]*)@)?([^?]*)(?:\?(.*))?", uri)) is None:
        return uri
    known = {option.keyword.decode() for option in Conninfo.get_defaults()}
    login = "" if url[2] is None else url[2].replace("@", "%40") + "@"
    query = "&".join(pair for pair in (url[4] or "").split("&") if pair.partition("=")[0] in known)
    return f"{url[1]}{login}{url[3]}?{query}".removesuffix("?")


def _ask_mysql(target: DatabaseTarget) -> Answer:
    import pymysql

    address = mysql_address(target.uri)
    mode = address.options.get("tls", "false").lower()
    settings = target.tls or {"true": TlsSettings(), "skip-verify": TlsSettings(verify=False)}.get(mode)
    options: dict[str, Any] = {"unix_socket": address.host} if address.scheme == "unix" else {"host": address.host}
    if settings:
        options["ssl"] = tls.ssl_context(target.context, settings)
    connection = pymysql.connect(
        port=address.port or _PORTS["mysql"],
        user=address.user,
        password=address.password.encode(),
        database=address.database or None,
        connect_timeout=_SECONDS,
        read_timeout=_SECONDS,
        **options,
    )
    with connection, connection.cursor() as cursor:
        cursor.execute("select version()")
        version = _matched("(.+)", cursor.fetchone())
        if not target.parameters:
            return version, {}
        cursor.execute("show variables")
        return version, {name: value for name, value in sorted(cursor.fetchall()) if name in target.parameters}


def _ask_mssql(target: DatabaseTarget) -> Answer:
    import pymssql

    address = _mssql_address(target.uri)
    if (host := address.host.partition("\\")[0]) not in (".", "(local)"):
        # FreeTDS reports a name that does not resolve as it does any server that is down.
        socket.getaddrinfo(host, None)
    encrypt = address.options.get("encrypt", "").lower()
    connection = pymssql.connect(
        server=address.host,
        port=str(address.port or _PORTS["mssql"]),
        user=address.user,
        password=address.password,
        database=address.database,
        login_timeout=_SECONDS,
        timeout=_SECONDS,
        encryption="require" if target.tls else _MSSQL_ENCRYPTION.get(encrypt, "request"),
    )
    with connection, connection.cursor() as cursor:
        cursor.execute("select @@VERSION as version")
        return _matched(r"SQL.*?-\s+([0-9.]+)", cursor.fetchone()), {}


def _ask_redis(target: DatabaseTarget) -> Answer:
    import redis as driver
    from redis.backoff import NoBackoff
    from redis.retry import Retry

    address = _url_address(target.uri, ("redis", "rediss"))
    settings = target.tls or (TlsSettings() if address.scheme == "rediss" else None)
    with tls.as_files(target.context, settings or TlsSettings()) as (authority, certificate, key):
        verify = bool(settings and settings.verify)
        client = driver.Redis(
            host=address.host,
            port=address.port or _PORTS["redis"],
            db=int(address.database or 0),
            username=address.user or None,
            password=address.password or None,
            socket_timeout=_SECONDS,
            socket_connect_timeout=_SECONDS,
            retry=Retry(NoBackoff(), 0),
            # Servers before 6 know no other.
            protocol=2,
            ssl=settings is not None,
            ssl_ca_certs=authority or None,
            ssl_certfile=certificate or None,
            ssl_keyfile=key or None,
            ssl_cert_reqs="required" if verify else "none",
            ssl_check_hostname=verify,
        )
        with client:
            info: Any = client.info("server")
            return str(info["redis_version"]), {}


def _ask_clickhouse(target: DatabaseTarget) -> Answer:
    address = _url_address(target.uri, ("clickhouse", "tcp", "http", "https"))
    user = address.user or address.options.get("username", "default")
    password = address.password or address.options.get("password", "")
    secure = address.scheme == "https" or address.options.get("secure") == "true"
    settings = target.tls or (TlsSettings(verify=address.options.get("skip_verify") != "true") if secure else None)
    if address.scheme.startswith("http"):
        return _clickhouse_over_http(target, settings, user, password), {}

    from clickhouse_driver import Client

    with tls.as_files(target.context, settings or TlsSettings()) as (authority, certificate, key):
        client = Client(
            address.host,
            port=address.port or (9440 if settings else _PORTS["clickhouse"]),
            database=address.database or "default",
            user=user,
            password=password,
            connect_timeout=_SECONDS,
            send_receive_timeout=_SECONDS,
            secure=settings is not None,
            verify=bool(settings and settings.verify),
            ca_certs=authority or None,
            certfile=certificate or None,
            keyfile=key or None,
        )
        with client:
            return _matched("(.+)", client.execute("select version()")[0]), {}


def _clickhouse_over_http(target: DatabaseTarget, settings: TlsSettings | None, user: str, password: str) -> str:
    url = urlsplit(target.uri)
    try:
        response = web.fetch(
            "GET",
            f"{url.scheme}://{url.netloc.rpartition('@')[2]}/?query=select+version()",
            seconds=_SECONDS,
            headers={"Authorization": web.basic_authorization(user, password)},
            tls=tls.ssl_context(target.context, settings) if settings else None,
        )
    except web.WebError as error:
        raise ConnectionError(error) from error
    text = response.body.decode(errors="replace").strip()
    if response.status != 200 or not re.fullmatch(r"[0-9.]+", text):
        raise ConnectionError(f"HTTP {response.status}: {text}")
    return text


def _go_wording(kind: str, uri: str, error: Exception) -> str:
    """What that kind's Go driver says. Empty if the server answered, or the cause is not known."""
    address = {"mssql": _mssql_address, "mysql": mysql_address, "postgres": _postgres_address}.get(kind, _any_url)(uri)
    cause = go_errors.of_connection(error, address.host, address.port or _PORTS[kind])
    if not cause:
        return ""
    if kind == "postgres":
        if cause.endswith("i/o timeout"):
            cause = f"timeout: context deadline exceeded: {cause}"
        stage = "dial error: " if cause.startswith("dial tcp ") else ""
        return f"failed to connect to `user={address.user} database={address.database}`: {stage}{cause}"
    if kind == "mssql" and cause.startswith("dial tcp "):
        return f"unable to open tcp connection with host '{address.host}:{address.port or _PORTS[kind]}': {cause}"
    if kind == "mysql" and cause.endswith(("EOF", "reset by peer")):
        return f"invalid connection: {cause}"
    return cause


def _postgres_address(uri: str) -> DatabaseAddress:
    from psycopg.conninfo import conninfo_to_dict

    options = conninfo_to_dict(_for_libpq(uri))
    host, port, user, database = (str(options.get(key, "")) for key in ("host", "port", "user", "dbname"))
    return DatabaseAddress("postgres", host, int(port) if port.isdecimal() else None, user, "", database, {})


def _any_url(uri: str) -> DatabaseAddress:
    return _url_address(uri, [uri.partition(":")[0].lower()])


def _url_address(uri: str, schemes: Sequence[str]) -> DatabaseAddress:
    with contextlib.suppress(ValueError):
        url = urlsplit(uri)
        if url.scheme in schemes and url.hostname:
            user, password, database = (unquote(part or "") for part in (url.username, url.password, url.path[1:]))
            return DatabaseAddress(
                url.scheme, url.hostname, url.port, user, password, database, dict(parse_qsl(url.query))
            )
    raise _malformed()


def mysql_address(uri: str) -> DatabaseAddress:
    """Go's `user:password@tcp(host:3306)/database`, or a mysql:// URL."""
    if uri.startswith("mysql://"):
        return _url_address(uri, ("mysql",))
    if (match := re.fullmatch(_GO_MYSQL, uri)) is None:
        raise _malformed()
    user, password, network, place, database, query = (part or "" for part in match.groups())
    where = (
        DatabaseAddress("unix", place, None, "", "", "", {})
        if network == "unix"
        else _url_address(f"tcp://{place or '127.0.0.1'}", ("tcp",))
    )
    return where._replace(user=user, password=password, database=database, options=dict(parse_qsl(query)))


def _mssql_address(uri: str) -> DatabaseAddress:
    """A sqlserver:// URL, or `server=host;user id=name;password=secret`."""
    if "://" in uri:
        address = _url_address(uri, ("sqlserver",))
        # The path names an instance, and matters only when there is no port.
        host = f"{address.host}\\{address.database}" if address.database and not address.port else address.host
        return address._replace(host=host, database=address.options.get("database", ""))
    options = {
        key.strip().lower(): value.strip()
        for key, _, value in (each.partition("=") for each in uri.removeprefix("odbc:").split(";"))
    }
    host, _, port = options.get("server", "").removeprefix("tcp:").partition(",")
    port = options.get("port", port)
    if not host or not re.fullmatch(r"[0-9]{0,5}", port):
        raise _malformed()
    return DatabaseAddress(
        "sqlserver",
        host,
        int(port or 0),
        options.get("user id", ""),
        options.get("password", ""),
        options.get("database", ""),
        options,
    )


def _matched(pattern: str, row: Any) -> str:
    match = re.search(pattern, str(row[0]))
    return match[1] if match else "Unknown"


def _malformed() -> CollectionError:
    # A parser's own complaint would quote the password.
    return CollectionError("its uri is malformed")


clickhouse = partial(_build, "clickhouse", _ask_clickhouse)
mssql = partial(_build, "mssql", _ask_mssql)
mysql = partial(_build, "mysql", _ask_mysql)
postgres = partial(_build, "postgres", _ask_postgres)
redis = partial(_build, "redis", _ask_redis)
