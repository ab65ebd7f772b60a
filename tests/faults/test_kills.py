"""Jobs that die at any instant lose no event, double none, and keep their names."""

import collections
import itertools
import resource
import shutil

import pytest

from support.process import run, tarc_json

from campaigns import amount, examine, faults

SIGNALS = ["kill", "kill", "kill", "term", "segv", "_exit"]
SETTINGS = [{}, {"TARC_BUFFER": "4k"}, {"TARC_HELPER": 1}, {"TARC_HELPER": 1, "TARC_BUFFER": "32k"},
            {"TARC_SYNC": "200us", "TARC_BUFFER": "32k"}]


def campaign(scratch, kills, launch, threads, fates):
    """A job that ends before its timer does is checked too, but is no kill."""
    phases, events = collections.Counter(), 0
    for seed in itertools.takewhile(lambda _: sum(phases.values()) < kills, itertools.count()):
        assert seed < 20 * kills, "hardly any job was killed"
        directory = scratch / "job"
        directory.mkdir()
        archive, ledger = directory / "a.tarc", directory / "ledger"
        length = (300, 6000, 60000)[seed // 2 % 3] // max(threads, 1)
        result = launch(archive, ledger, threads, length, fates[seed % len(fates)], seed,
                        env=SETTINGS[seed % len(SETTINGS)], status=None)
        assert "does not hold" not in result.stderr and "Sanitizer" not in result.stderr
        found = examine(archive, ledger, "killed")
        assert found["refused"] == found["dropped"] == 0
        unfinished = [phase for phase in found["phases"] if phase not in ("starting", "done")]
        assert result.returncode != 0 or (found["complete"] and not unfinished)
        assert not (found["complete"] and "writing" in unfinished)
        if unfinished:
            phases[min(unfinished, key=["opening", "writing", "closing"].index)] += 1
            events += found["events"]
        shutil.rmtree(directory)
    print(f"\n{kills} kills, {dict(phases)}: {events} events, none lost or doubled")


@pytest.mark.parametrize("threads", [0, 4], ids=["serial", "threaded"])
def test_random_kills(scratch, files, threads):
    campaign(scratch, amount(25, 400), lambda *words, **options: run(
        faults("victim"), *words, **options), threads, SIGNALS + ["abort"])


def test_random_kills_under_mpi(scratch, mpi):
    """One rank dies, and the launcher then ends the others wherever they are."""
    def launch(*words, env, **options):
        return mpi.run(amount(2, 4), faults(f"victim-{mpi.name}"), *words,
                       env={**env, "OMPI_MCA_odls_base_sigkill_timeout": 0}, **options)
    campaign(scratch, amount(2, 100), launch, 0, ["kill", "abort", "kill"] + SIGNALS[2:])


@pytest.mark.parametrize("events", [1_000_000, amount(20_000, 20_000_000)])
def test_kill_before_close(scratch, events):
    archive, ledger = scratch / "a.tarc", scratch / "ledger"
    run(faults("victim"), archive, ledger, 1, events, "kill-at-close", 0, status=-9)
    assert examine(archive, ledger, "killed")["events"] == events
    assert tarc_json("info", archive, status=3)["events"] == events


def test_stage_elsewhere_is_found_where_it_was_or_through_the_setting(scratch, tarc):
    archive, ledger, local = scratch / "a.tarc", scratch / "ledger", {"TARC_STAGE": scratch / "l"}
    run(faults("victim"), archive, ledger, 0, 5000, "kill-at-close", 0, env=local, status=-9)
    assert examine(archive, ledger, "ended")["events"] == 15000
    moved = {"TARC_STAGE": (scratch / "l").rename(scratch / "moved")}
    assert examine(archive, ledger, "ended", env=moved)["events"] == 15000
    result = tarc("verify", archive, status=3)
    assert "set TARC_STAGE" in result.stdout + result.stderr


def limited(which, most):
    return lambda: resource.setrlimit(which, (most, most))


@pytest.mark.parametrize("settings", SETTINGS[:3], ids=str)
def test_files_reach_their_size_limit(scratch, files, settings):
    """The kernel's own refusal, which would be SIGXFSZ to a program that tried."""
    archive, ledger = scratch / "a.tarc", scratch / "ledger"
    message = run(faults("victim"), archive, ledger, 0, 200_000, "none", 0, env=settings,
                  preexec_fn=limited(resource.RLIMIT_FSIZE, 300_000)).stdout
    found = examine(archive, ledger, "ended")
    least = 100_000 if files == "location" else 100_000 // 3  # the three locations share the limit
    assert found["dropped"] == found["refused"] > 0 and found["events"] > least
    assert message.startswith(f"{found['dropped']} events were dropped") and "ulimit -f" in message


@pytest.mark.parametrize("threads", [0, 8])
@pytest.mark.parametrize("settings", [{}, *SETTINGS[3:]], ids=str)
def test_program_has_used_up_all_descriptors(scratch, files, threads, settings):
    archive, ledger = scratch / "a.tarc", scratch / "ledger"
    result = run(faults("victim"), archive, ledger, threads, 30000, "no-descriptors", 0,
                 env=settings, preexec_fn=limited(resource.RLIMIT_NOFILE, 32))
    found = examine(archive, ledger, "ended")
    assert (result.stdout.strip(), found["refused"], found["complete"]) == ("", 0, True)
