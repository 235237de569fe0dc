import pytest
from recipes import EDITIONS, database_with


@pytest.fixture(params=EDITIONS)
def edition(request):
    return request.param


@pytest.fixture
def database(shared_server, edition):
    with database_with(shared_server, edition, "public") as name:
        yield name
