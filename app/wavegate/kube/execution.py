"""Runs a command in a container, over the API server's WebSocket protocol."""

import json
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import urlsplit

import websocket

from wavegate.core.retry import TransientError
from wavegate.kube.client import Client, Query
from wavegate.kube.errors import ApiError, ForbiddenError, error_for, status_message
from wavegate.kube.transport import Connection

_STDOUT, _STDERR, _STATUS = 1, 2, 3


class Output(NamedTuple):
    stdout: bytes
    stderr: bytes
    failure: str
    """Empty if the command exited 0."""


def execute(client: Client, query: Query, pod: str, container: str, command: Sequence[str], *, limit: int) -> Output:
    """Never retried, as a command may not be safe to repeat. The client's deadline bounds it."""
    action = f"exec in pod {query.namespace}/{pod}"
    target = query.target(pod, container=container, command=list(command), stdout="true", stderr="true")
    url = urlsplit(client.endpoint.url)
    connection = Connection(client.endpoint)
    streams = {_STDOUT: bytearray(), _STDERR: bytearray(), _STATUS: bytearray()}
    try:
        # Given our socket, the library uses neither its own TLS settings nor the environment's proxy.
        stream = websocket.create_connection(
            f"ws://{url.netloc}{url.path.rstrip('/')}{target}",
            socket=connection.open_socket(client.deadline.remaining()),
            header=[f"{name}: {value}" for name, value in connection.credentials()],
            subprotocols=["v4.channel.k8s.io"],
            suppress_origin=True,
            redirect_limit=0,
        )
        while True:
            stream.settimeout(max(client.deadline.remaining(), 0.001))
            opcode, data = stream.recv_data()
            if opcode == websocket.ABNF.OPCODE_CLOSE:
                break
            streams.get(data[0] if data else 0, bytearray()).extend(data[1:])
            if sum(map(len, streams.values())) > limit:
                raise ApiError(f"{action}: more than {limit // 2**20} MiB of output")
            if not client.deadline.remaining():
                raise TimeoutError
    except websocket.WebSocketBadStatusException as error:
        raise _refusal(action, query, error) from error
    except (TimeoutError, websocket.WebSocketTimeoutException) as error:
        raise client.deadline.error(action) from error
    except (OSError, websocket.WebSocketException) as error:
        if not streams[_STATUS]:
            raise TransientError(f"{action}: the connection failed: {error}") from error
    finally:
        connection.close()
    if not streams[_STATUS]:
        raise TransientError(f"{action}: the connection closed before the command ended")
    status = json.loads(streams[_STATUS])
    failure = "" if status.get("status") == "Success" else status.get("message", "the command failed")
    return Output(bytes(streams[_STDOUT]), bytes(streams[_STDERR]), failure)


def _refusal(action: str, query: Query, error: websocket.WebSocketBadStatusException) -> Exception:
    detail = status_message(error.resp_body or b"")
    for verb in query.permission.verbs:
        if f"cannot {verb} resource" in detail:
            return ForbiddenError(query.permission.missing(verb, query.namespace))
    return error_for(action, error.status_code, detail)
