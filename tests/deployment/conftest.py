import pytest
from filelock import FileLock

from demo_site.server import serving
from deployment.collections_service import API_KEY, PROJECT, Collections
from deployment.platforms import Cloud, Stack


@pytest.fixture(autouse=True)
def service(serve, monkeypatch):
    """Collections on loopback, which this process and those that it starts are pointed at."""
    service = Collections(serve)
    variables = {"SH_APIKEY": API_KEY, "SCRAPY_PROJECT_ID": PROJECT, "no_proxy": "*"}
    for name, value in (service.endpoints | variables).items():
        monkeypatch.setenv(name, value)
    return service


@pytest.fixture(scope="session")
def stack(tmp_path_factory, request):
    """One environment and one egg a test run, whichever worker comes first."""
    base = tmp_path_factory.getbasetemp()
    directory = (base.parent if hasattr(request.config, "workerinput") else base) / "stack"
    stack = Stack(directory)
    with FileLock(f"{directory}.lock"):
        if not stack.egg.exists():
            stack.build()
    return stack


@pytest.fixture
def cloud(stack, service, tmp_path):
    return Cloud(stack, service, tmp_path)


@pytest.fixture(scope="session")
def demo():
    with serving() as url:
        yield url
