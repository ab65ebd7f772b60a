"""The whole cluster: its hosts, with the file system and Slurm on them."""

import os
import shutil

from . import gluster, layout, slurm
from .machines import HERE, ClusterError, Host, Switch, profile

PROGRAMS = ("unshare", "nsenter", "ip", "glusterd", "gluster", "glusterfs", "slurmctld", "slurmd",
            "srun", "cc")

# What a site's modules would set. Ranks outnumber the cores, and only TCP joins two hosts.
ENVIRONMENT = {
    "TMPDIR": layout.LOCAL,
    "OMPI_ALLOW_RUN_AS_ROOT": 1,
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1,
    "OMPI_MCA_plm_rsh_agent": layout.RSH,
    "OMPI_MCA_rmaps_base_oversubscribe": 1,
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": 1,
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader,tcp",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "HYDRA_LAUNCHER": "rsh",
    "HYDRA_LAUNCHER_EXEC": layout.RSH,
    "MPIR_CVAR_POLLS_BEFORE_YIELD": 1,
    "UCX_TLS": "self,tcp",
    "LD_PRELOAD": layout.NO_DISCONNECT,
}


def check_machine():
    if os.geteuid() != 0:
        raise ClusterError("the test cluster needs root, to make namespaces and mounts")
    if not os.path.exists("/dev/fuse"):
        raise ClusterError("the test cluster needs /dev/fuse, to mount its file system")
    if missing := [name for name in PROGRAMS if not shutil.which(name, path=profile()["PATH"])]:
        raise ClusterError(f"{', '.join(missing)}: missing; './quickstart cluster' installs them")


class Cluster:
    def __init__(self, switch):
        self.switch = switch
        self.hosts = {name: Host(switch, name) for name in layout.HOSTS}
        self.head = self.hosts[layout.HEAD]

    @classmethod
    def up(cls, seconds=0):
        """A new cluster. It ends with this process or, if they are given, after `seconds`."""
        check_machine()
        cluster = cls(Switch.start(seconds))
        try:
            cluster._boot()
        except BaseException as error:
            logs = cluster.logs() if isinstance(error, Exception) else None
            cluster.down()
            if logs:
                raise ClusterError(f"{error}\n{logs}") from error
            raise
        return cluster

    def _boot(self):
        for host in self.hosts.values():
            host.power_on()
        slurm.start_controller(self.head)
        self.switch.administer("cc", "-shared", "-fPIC", "-pipe", "-o", layout.NO_DISCONNECT,
                               HERE / "no_disconnect.c")
        gluster.serve(self.head)
        for name in layout.COMPUTE:
            slurm.start_daemon(self.hosts[name])
        for host in self.hosts.values():
            gluster.mount(host, layout.SHARED)
        slurm.wait_for_nodes(self.head, layout.COMPUTE)

    def down(self):
        self.switch.stop()
        for host in self.hosts.values():
            host.reap()

    def command(self, name, words, cwd=layout.SHARED, env=None):
        """The command line that runs `words` on a host, with `env` added for them alone.

        nsenter stays outside as their parent. It passes on their status, but no signal.
        """
        settings = [f"{key}={value}" for key, value in {**ENVIRONMENT, **(env or {})}.items()]
        return [*self.hosts[name].enter(), "env", "--default-signal", f"--chdir={cwd}",
                f"PWD={cwd}", *settings, *map(str, words)]

    def mount_direct(self):
        for host in self.hosts.values():
            if host.is_up and not gluster.is_mounted(host, layout.DIRECT):
                gluster.mount(host, layout.DIRECT)

    def crash(self, name):
        if name not in layout.COMPUTE:
            raise ClusterError(f"only {' and '.join(layout.COMPUTE)} can crash")
        gluster.kill_clients(self.hosts[name])  # first, so that nothing is written back
        self.hosts[name].power_off()
        slurm.declare_down(self.head, name)

    def revive(self, name):
        host = self.hosts[name]
        if host.is_up:
            raise ClusterError(f"{name} is up")
        host.power_on()
        for place in (layout.SHARED, layout.DIRECT):
            if gluster.is_mounted(self.head, place):
                gluster.mount(host, place)
        slurm.start_daemon(host)
        slurm.wait_for_nodes(self.head, [name])

    def logs(self, lines=8):
        """The end of each daemon's log."""
        return "\n".join(
            line for path in sorted(self.switch.path(layout.LOGS).iterdir()) for line in
            [f"--- {path.name}", *path.read_text(errors="replace").splitlines()[-lines:]])
