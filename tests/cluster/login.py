"""What a test gets as the fixture `cluster`."""

import contextlib
import json
import os
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import layout, slurm
from harness.machines import wait_until
from support import process, tracing
from support.build import tarc_path


class Background:
    """A command that runs on a host while the test goes on."""

    def __init__(self, command, files):
        self._output = files.enter_context(tempfile.NamedTemporaryFile())
        self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=self._output,
                                         stderr=subprocess.STDOUT, start_new_session=True)

    @property
    def output(self):
        """Its standard output and error so far."""
        return Path(self._output.name).read_text(errors="replace")

    @property
    def running(self):
        return self._process.poll() is None

    def expect(self, text, count=1):
        """Waits until it has printed that."""
        wait_until(lambda: self.output.count(text) >= count or not self.running,
                   f"'{text}' is printed")
        assert self.output.count(text) >= count, self.output

    def send_signal(self, number):
        """To the command's process, if it still runs."""
        parent = self._process.pid
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            for child in Path(f"/proc/{parent}/task/{parent}/children").read_text().split():
                os.kill(int(child), number)

    def wait(self, status=0, timeout=process.TIMEOUT):
        """Returns its exit status, which must be `status` unless that is None."""
        try:
            actual = self._process.wait(timeout)
        except subprocess.TimeoutExpired:
            pytest.fail(f"still ran after {timeout} s:\n{self.output}")
        assert status in (None, actual), self.output
        return actual

    def stop(self):
        """SIGTERM first, so that a launcher takes its ranks with it."""
        for number in (signal.SIGTERM, signal.SIGKILL):
            if self.running:
                self.send_signal(number)
                with contextlib.suppress(subprocess.TimeoutExpired):
                    self._process.wait(10)


class RemoteTrace(tracing.Trace):
    """An archive as one host reads it."""

    def __init__(self, login, host, path, status):
        super().__init__(path, status=status)
        self.login, self.host = login, host

    def ask(self, verb, *options):
        output = self.login.tarc(self.host, verb, "--json", *options, self.path,
                                 status=self.status).stdout
        if verb == "print":
            return [json.loads(line) for line in output.split("\n") if line]
        return json.loads(output)


class Login:
    """One test's use of a cluster. Its commands start in `shared`, a new directory."""

    def __init__(self, cluster):
        self._cluster, self._started, self._files = cluster, [], contextlib.ExitStack()
        self.crash, self.revive = cluster.crash, cluster.revive
        made = tempfile.mkdtemp(dir=cluster.head.path(layout.SHARED))
        self.shared = layout.SHARED / Path(made).name

    def run(self, host, *command, cwd=None, env=None, **options):
        """Like support.process.run()."""
        return process.run(*self._cluster.command(host, command, cwd or self.shared, env),
                           **options)

    def start(self, host, *command, cwd=None, env=None):
        self._started.append(Background(
            self._cluster.command(host, command, cwd or self.shared, env), self._files))
        return self._started[-1]

    def tarc(self, host, *arguments, **options):
        return self.run(host, tarc_path(), *arguments, **options)

    def trace(self, host, path, status=0):
        """A support.tracing.Trace whose verbs run on that host, and must exit with `status`."""
        return RemoteTrace(self, host, path, status)

    def path(self, host, name="."):
        """A file as that host sees it, for the test's own process. Do not resolve() it."""
        return self._cluster.hosts[host].path(self.shared / name)

    def direct(self):
        """`shared` through clients with direct I/O, which refuse shared mappings."""
        self._cluster.mount_direct()
        return layout.DIRECT / self.shared.name

    def srun(self, mpi, ranks):
        """The start of a command line. Rank r runs on node1 if r is even, and else on node2."""
        return ["srun", f"--mpi={'pmix' if mpi.name == 'openmpi' else 'pmi2'}", "--nodes=2",
                f"--ntasks={ranks}", "--distribution=cyclic"]

    def mpirun(self, mpi, ranks):
        """Like srun(), without Slurm."""
        if mpi.name == "mpich":
            return [*mpi.launcher(ranks), "-hosts", ",".join(layout.COMPUTE)]
        slots = ",".join(f"{name}:{ranks}" for name in layout.COMPUTE)
        return [*mpi.launcher(ranks), "-H", slots, "--map-by", "node"]

    def sbatch(self, script, *options):
        """Submits a shell script, and returns the job's id."""
        return self.run(layout.HEAD, "sbatch", "--parsable", *options,
                        input=f"#!/bin/sh\n{script}\n").stdout.strip()

    def job_state(self, job):
        return self.run(layout.HEAD, "squeue", "--noheader", "--states=all", "--format=%T",
                        f"--jobs={job}").stdout.strip()

    def job_output(self, job):
        """What it has printed so far, as the first compute host sees that."""
        with contextlib.suppress(FileNotFoundError):
            return self.path(layout.COMPUTE[0], f"slurm-{job}.out").read_text()
        return ""

    def wait_for_job(self, job):
        """Returns its last state, such as COMPLETED, once all its processes are gone."""
        wait_until(lambda: self.job_state(job) not in ("PENDING", "RUNNING", "COMPLETING"),
                   f"job {job} has ended")
        return self.job_state(job)

    def close(self):
        """Leaves the cluster as the next test expects it."""
        with self._files:
            for command in self._started:
                command.stop()
        for name in layout.COMPUTE:
            if not self._cluster.hosts[name].is_up:
                self.revive(name)
        slurm.cancel_all(self._cluster.head)
        self._cluster.head.administer("rm", "-rf", self.shared, check=False)
