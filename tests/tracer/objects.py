"""mpi4py: pickled objects, which it receives with matched probes, and buffers."""

from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
after, before = (world.rank + 1) % world.size, (world.rank - 1) % world.size
for turn in range(10):
    request = world.isend({"from": world.rank, "load": "x" * 1000 * turn}, after, tag=turn)
    assert world.recv(source=MPI.ANY_SOURCE, tag=turn)["from"] == before
    request.wait()
assert world.sendrecv(world.rank, after, source=before) == before
half = world.Split(world.rank % 2)
total = array("d", [1.0])
half.Allreduce(MPI.IN_PLACE, total)
assert total[0] == half.size
assert world.bcast("word" if world.rank == 0 else None) == "word"
