"""The network file system: one GlusterFS volume, served by the head."""

from . import layout
from .machines import kill

VOLUME = "shared"


def serve(head):
    # It returns once the daemon listens.
    head.administer("glusterd", f"--log-file={layout.LOGS}/glusterd")
    brick = f"{head.name}:{layout.STATE}/brick"
    for request in (["create", VOLUME, brick, "force"], ["start", VOLUME]):
        head.administer("gluster", "--mode=script", "volume", *request)


def _pid_file(host, place):
    return layout.LOCAL / f"{host.name}-{place.name}.pid"


def is_mounted(host, place):
    return host.path(_pid_file(host, place)).exists()


def mount(host, place):
    """Each mount has a client and a page cache of its own."""
    host.administer(
        "glusterfs", f"--volfile-server={layout.HEAD}", f"--volfile-id={VOLUME}",
        f"--pid-file={_pid_file(host, place)}",
        f"--log-file={layout.LOGS}/{host.name}-{place.name}",
        *(["--direct-io-mode=enable"] if place == layout.DIRECT else []), place)


def kill_clients(host):
    for place in (layout.SHARED, layout.DIRECT):
        if is_mounted(host, place):
            kill(host.path("/proc") / host.path(_pid_file(host, place)).read_text().strip())
