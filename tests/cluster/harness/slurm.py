"""Slurm: the controller on the head, and a daemon on each compute host."""

from . import layout
from .machines import wait_until

CPUS = 8  # that each compute host claims to have

# Nothing outside the cluster can reach it, so nobody is authenticated.
CONFIGURATION = f"""\
ClusterName=tarc
SlurmctldHost={layout.HEAD}
AuthType=auth/none
CredType=cred/none
SlurmUser=root
MailProg=/bin/true

StateSaveLocation={layout.LOCAL}/slurmctld
SlurmctldPidFile={layout.LOCAL}/slurmctld.pid
SlurmctldLogFile={layout.LOGS}/slurmctld
SlurmdSpoolDir={layout.LOCAL}/slurmd
SlurmdPidFile={layout.LOCAL}/slurmd.pid
SlurmdLogFile={layout.LOGS}/%n-slurmd
TmpFS={layout.LOCAL}

MpiDefault=pmix
ProctrackType=proctrack/linuxproc
SelectType=select/linear
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
SlurmdParameters=config_overrides
MessageTimeout=60
KillWait=5
JobRequeue=0
ReturnToService=2

NodeName={",".join(layout.COMPUTE)} CPUs={CPUS}
PartitionName=compute Nodes=ALL Default=YES OverSubscribe=FORCE:8
"""


def start_controller(head):
    head.path("/etc/slurm/slurm.conf").write_text(CONFIGURATION)
    # slurmd insists on a plug-in for control groups. This one needs none until a job asks.
    head.path("/etc/slurm/cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
    head.administer("slurmctld")


def start_daemon(host):
    host.path(layout.LOCAL / "slurmd").mkdir()
    host.administer("slurmd")


def wait_for_nodes(head, names):
    def usable():
        lines = head.administer("sinfo", "--noheader", "--Node", "--format=%N %T", check=False)
        states = dict(line.split() for line in lines.splitlines())
        return all(states.get(name) in ("idle", "mixed", "allocated") for name in names)
    wait_until(usable, f"Slurm can use {' and '.join(names)}")


def declare_down(head, name):
    """What the controller would conclude after minutes of silence. It ends the host's jobs."""
    head.administer("scontrol", "update", f"NodeName={name}", "State=DOWN", "Reason=crashed")


def cancel_all(head):
    def jobs():
        return head.administer("squeue", "--noheader", "--format=%A").split()
    if left := jobs():
        head.administer("scancel", "--quiet", *left)
        wait_until(lambda: not jobs(), "Slurm has no job")
