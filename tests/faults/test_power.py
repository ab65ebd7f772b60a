"""The loss of a node: what was synced is there, and of the rest anything may be."""

import random
import shutil

import pytest

from support.process import run, tarc_json

from campaigns import amount, examine, faults

PAGE = 4096


def restore(disk, inode, is_directory, target):
    """What was never synced is empty."""
    kept = disk / str(inode)
    contents = kept.read_bytes() if kept.exists() else b""
    if not is_directory:
        target.write_bytes(contents)
        return
    target.mkdir()
    for line in contents.decode().splitlines():
        number, kind, name = line.split(" ", 2)
        restore(disk, number, kind == "1", target / name)


def write_back_some(live, image, chance):
    """The kernel had written some later pages of its own accord, in any order."""
    for path in sorted(live.glob("a.tarc/parts/*/*/*")):
        target = image / path.relative_to(live)
        if path.name.startswith("checkpoint") or chance.random() < 0.2:
            continue
        latest = path.read_bytes()
        synced = target.read_bytes() if target.exists() else b""
        pages = bytearray(synced.ljust(len(latest), b"\0"))
        for start in range(0, len(latest), PAGE):
            if chance.random() < 0.6:
                pages[start:start + PAGE] = latest[start:start + PAGE]
        target.write_bytes(pages)


def cut_power(directory, settings, cut, threads=0, events=12000):
    """Returns the job's own directory, what the disk is sure to hold of it, and the ledger."""
    live, disk, image, ledger = (directory / name for name in ("live", "disk", "image", "ledger"))
    live.mkdir(parents=True)
    disk.mkdir()
    result = run(faults("power"), live / "a.tarc", ledger, disk, threads, events, cut,
                 env=settings, status=None)
    assert result.returncode in (0, -9), result.stderr
    restore(disk, live.stat().st_ino, True, image)
    return live, image, ledger


@pytest.mark.parametrize("settings", [{"TARC_DURABLE": "Yes"}, {"TARC_SYNC": "1ms"}], ids=str)
def test_durable_close(scratch, files, settings):
    live, image, ledger = cut_power(scratch, settings, "never")
    assert examine(image / "a.tarc", ledger, "ended")["complete"]
    assert (image / "a.tarc/index").read_bytes() == (live / "a.tarc/index").read_bytes()
    assert not list(live.glob("**/checkpoint*"))


@pytest.mark.parametrize("settings", [{}, {"TARC_DURABLE": "off", "TARC_SYNC": "Never"}], ids=str)
def test_nothing_waits_for_the_disk_unless_asked(scratch, settings):
    cut_power(scratch, settings, "never")
    assert not list((scratch / "disk").iterdir())


@pytest.mark.parametrize("elsewhere", [False, True])
def test_hung_job_is_synced_without_making_a_call(scratch, elsewhere):
    settings = {"TARC_SYNC": "1ms", **({"TARC_STAGE": scratch / "local"} if elsewhere else {})}
    _, image, ledger = cut_power(scratch, settings, "hang")
    assert examine(image / "a.tarc", ledger, "ended")["events"] == 36000
    assert tarc_json("info", image / "a.tarc", status=3)["events"] == 36000


def test_power_fails_at_any_sync(scratch, files):
    synced = 0
    for seed in range(amount(12, 300)):
        chance = random.Random(seed)
        settings = {"TARC_SYNC": "100us", "TARC_BUFFER": chance.choice(["4k", "32k", "256k"]),
                    "TARC_HELPER": seed // 2 % 2}
        threads = seed % 2 * 4
        live, image, ledger = cut_power(scratch / "job", settings,
                                        chance.randrange(70 if threads else 140), threads)
        synced += examine(image / "a.tarc", ledger, "node-lost")["synced"]
        write_back_some(live, image, chance)
        examine(image / "a.tarc", ledger, "node-lost")
        shutil.rmtree(scratch / "job")
    assert synced > 0


@pytest.mark.parametrize("settings, cause", [
    ({"TARC_DURABLE": "perhaps"}, "TARC_DURABLE"), ({"TARC_SYNC": "10"}, "TARC_SYNC"),
    ({"TARC_SYNC": "1s", "TARC_STAGE": "Memory"}, "needs a stage in a file")])
def test_senseless_settings(scratch, settings, cause):
    archive = scratch / "a.tarc"
    result = run(faults("victim"), archive, scratch / "ledger", 0, 9, "none", 0, env=settings)
    assert cause in result.stdout and not archive.exists()
