import pytest

from tests.support import servers


def _fixture(start):
    @pytest.fixture(scope="session", name=start.__name__)
    def fixture():
        with start() as server:
            yield server

    return fixture


postgres = _fixture(servers.postgres)
mariadb = _fixture(servers.mariadb)
redis = _fixture(servers.redis)
clickhouse = _fixture(servers.clickhouse)
minio = _fixture(servers.minio)
registry = _fixture(servers.registry)
mock_sql_server = _fixture(servers.mock_sql_server)
