"""tarc.region() and tarc.count(), and the manual, whose examples read what they record."""

import re
import sys

import pytest
import tarc

from frames import python
from support.build import LIBRARIES, SOURCE
from support.process import run, tarc as command
from support.tracing import trace

THREADS = """
import sys, threading, tarc

@tarc.region("fall ü")
def fall(depth):
    if depth == 0:
        raise KeyError
    fall(depth - 1)

def work():
    with tarc.region("work"):
        try:
            fall(2)
        except KeyError:
            tarc.count("caught", 1)

threads = [threading.Thread(target=work) for _ in range(2)]
[thread.start() for thread in threads]
[thread.join() for thread in threads]
print(fall.__name__, "numpy" in sys.modules)
"""


def test_without_mpi_on_threads_and_through_exceptions(path):
    result = command("run", "-o", path, "--", sys.executable, "-c", THREADS)
    assert result.stdout == "fall False\n"
    archive = tarc.open(path)
    assert [own[["region", "depth"]].values.tolist()
            for _, own in archive.calls().groupby("location")] == [
        [["fall ü", 3], ["fall ü", 2], ["fall ü", 1], ["work", 0]]] * 2
    assert archive.counters()[["counter", "value"]].values.tolist() == [["caught", 1]] * 2


def test_untraced_they_do_nothing(tmp_path):
    result = python(THREADS, cwd=tmp_path)
    assert (result.stdout, result.stderr, list(tmp_path.iterdir())) == ("fall False\n", "", [])


def test_a_traced_program_reads_another_archive(archives, path):
    code = "import sys, tarc\nwith tarc.region('read'): print(len(tarc.open(sys.argv[1]).calls()))"
    assert command("run", "-o", path, "--", sys.executable, "-c", code,
                   archives["small"]).stdout == "3\n"
    assert "read" in set(tarc.open(path).calls().region)


def test_mistakes_show_untraced_too():
    with pytest.raises(TypeError, match="a name is a str"):
        tarc.region(print)
    with pytest.raises(TypeError):
        tarc.count("load", "high")
    with pytest.raises(TypeError, match="returns before it runs"):
        tarc.region("numbers")(lambda: (yield))


def test_the_examples_of_the_manual(mpi, tmp_path):
    """With the wheel of mpi4py, which looks for an MPI and for what that has."""
    *reading, app = re.findall(r"```python\n(.*?)```", (SOURCE / "doc/python.md").read_text(), re.S)
    env = []
    if mpi.name == "mpich":  # Debian renames the file that the wheel needs
        (tmp_path / "libmpi.so.12").symlink_to(
            run(mpi.mpicc, "-print-file-name=libmpich.so.12").stdout.strip())
        env = ["MPI4PY_LIBMPI=libmpi.so.12", f"LD_LIBRARY_PATH={tmp_path}:{LIBRARIES}"]
    path = trace(mpi, 2, tmp_path / "app.tarc", "env", *env, sys.executable, "-c", app).path
    archive = tarc.open(path)
    calls = archive.calls().groupby(["parent", "region"], observed=True).size()
    exchange = "MPI_Sendrecv_c" if mpi.name == "mpich" else "MPI_Sendrecv"
    assert calls["step", exchange] == calls["step", "relax"] == 400
    assert archive.counters().groupby(["rank", "unit"], observed=True).size().to_dict() == {
        (0, "K"): 200, (1, "K"): 200}
    result = python("\n".join(reading), cwd=tmp_path)
    assert result.stdout.count("relax") >= 2 and "Warning" not in result.stderr
    assert (tmp_path / "python.png").stat().st_size and (tmp_path / "events.parquet").stat().st_size
