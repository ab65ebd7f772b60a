"""These tests run in an environment that has the package: see ./quickstart python."""

import pytest

from support.rows import write_all


@pytest.fixture(scope="session")
def archives(tmp_path_factory):
    return write_all(tmp_path_factory.mktemp("archives"))


@pytest.fixture(scope="session")
def workers(tmp_path_factory):
    """A cluster of two processes, which only the tests that ask for it use."""
    from dask.distributed import Client, LocalCluster

    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None,
                      local_directory=tmp_path_factory.mktemp("dask")) as cluster:
        with Client(cluster, set_as_default=False) as client:
            yield client
