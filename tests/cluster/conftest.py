"""Each pytest process has one cluster, which ends with it."""

from pathlib import Path

import pytest

from harness.cluster import Cluster
from harness.machines import ClusterError
from login import Login

HERE = Path(__file__).resolve().parent


def pytest_ignore_collect(config):
    """These tests need root, so they run only if this folder, or something in it, is named."""
    named = (Path(config.invocation_params.dir, word.partition("::")[0]) for word in config.args)
    return None if any(path.resolve().is_relative_to(HERE) for path in named) else True


@pytest.fixture(scope="session")
def running_cluster():
    try:
        running = Cluster.up()
    except ClusterError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
    yield running
    running.down()


@pytest.fixture
def cluster(running_cluster):
    login = Login(running_cluster)
    yield login
    login.close()


@pytest.fixture
def ring(mpi, builder):
    """The program ring.c, which knows nothing of tarc."""
    return builder.build(f"cluster-ring-{mpi.name}", mpi.mpicc, [HERE / "ring.c"])
