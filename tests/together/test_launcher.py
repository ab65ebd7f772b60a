"""What a process concludes from the variables that launchers set."""

import json

import pytest

from support.build import tarc_path
from support.process import tarc, tarc_json

BATCH = "SLURM_JOB_ID=7 SLURM_PROCID=0 SLURM_NTASKS=8 "
DAEMON = "SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=2 "
STEP = "SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_PROCID=3 SLURM_STEP_NUM_TASKS=8 "


def environment(text):
    return dict(word.split("=") for word in text.split())


def concluded(text):
    return tarc_json("info", "--launcher", env=environment(text))


@pytest.mark.parametrize("variables, launcher, size, identity", [
    (STEP, "Slurm", 8, "SLURM_STEP_ID"),
    (STEP + "PMI_RANK=3 PMI_SIZE=8", "PMI", 8, "SLURM_STEP_ID"),
    (STEP + "PMIX_RANK=3 SLURM_PMIX_MAPPING_SERV=(vector)", "Slurm", 8, "SLURM_STEP_ID"),
    (DAEMON + "OMPI_COMM_WORLD_RANK=3 OMPI_COMM_WORLD_SIZE=8 PMIX_RANK=3 PMIX_NAMESPACE=1",
     "Open MPI", 8, "PMIX_NAMESPACE"),
    (DAEMON + "MPI_LOCALRANKID=1 PMI_RANK=3 PMI_SIZE=8 I_MPI_HYDRA_UUID=1",
     "Hydra", 8, "I_MPI_HYDRA_UUID"),
    (DAEMON + "PMI_ID=3", "Hydra", None, "SLURM_JOB_ID"),
    (DAEMON + "PMIX_RANK=3 PMIX_NAMESPACE=1", "PMIx", None, "PMIX_NAMESPACE"),
    (DAEMON + "MV2_COMM_WORLD_RANK=3 MV2_COMM_WORLD_SIZE=8 MPIRUN_ID=1",
     "MVAPICH2", 8, "MPIRUN_ID"),
    (DAEMON + "FLUX_TASK_RANK=3 FLUX_JOB_SIZE=8 FLUX_JOB_ID=ƒ2", "Flux", 8, "FLUX_JOB_ID"),
    (DAEMON + "RANK=3 WORLD_SIZE=8 TORCHELASTIC_RUN_ID=none MASTER_PORT=1",
     "torchrun", 8, "MASTER_PORT"),
    ("JSM_NAMESPACE_RANK=3 JSM_NAMESPACE_SIZE=8 LSB_JOBID=1", "jsrun", 8, "LSB_JOBID"),
    ("PALS_RANKID=3 PMI_RANK=3 PMI_SIZE=8 PALS_APID=1", "Cray PALS", 8, "PALS_APID"),
    ("ALPS_APP_PE=3 ALPS_APP_ID=1", "Cray ALPS", None, "ALPS_APP_ID"),
])
def test_the_innermost_launcher_gives_rank_size_and_job(variables, launcher, size, identity):
    found = concluded(variables)
    assert (found["launcher"], found["rank"], found["size"]) == (launcher, 3, size)
    assert identity in found["reasons"][-1]
    assert concluded(variables.replace("=3", "=4"))["job"] == found["job"]
    assert concluded(f"{variables} {identity}=other")["job"] not in (None, found["job"])


@pytest.mark.parametrize("variables, reason", [
    ("", "no launcher has given"),
    (BATCH, "SLURM_PROCID=0 is ignored: without SLURM_STEP_NUM_TASKS it is a batch script's"),
    (DAEMON + "SLURM_STEP_NUM_TASKS=1 PMIX_RANK=0 SLURM_PMIX_MAPPING_SERV=x", "interactive shell"),
    ("RANK=3 WORLD_SIZE=8", "TORCHELASTIC_RUN_ID is not set"),
    ("PMI_RANK= PMI_SIZE=8", "no launcher has given"),
    *((DAEMON + f"PMI_RANK={rank} PMI_SIZE={size}", "there is no such rank") for rank, size in [
        (8, 8), (-1, 8), ("3x", 8), (0, 0), (0, "many"), (2 ** 32, 8), (0, 2 ** 64 + 8)]),
])
def test_what_only_looks_like_a_rank_is_not_taken(variables, reason):
    found = concluded(variables)
    assert (found["launcher"], found["rank"], found["size"]) == (None, None, None)
    assert reason in "\n".join(found["reasons"])


def test_text_names_each_variable_and_is_safe_on_a_terminal():
    variables = DAEMON + "OMPI_COMM_WORLD_RANK=3 OMPI_COMM_WORLD_SIZE=8 PMIX_NAMESPACE=\x1b[2J"
    lines = tarc("info", "--launcher", env=environment(variables + " TARC_JOB=mine")).stdout
    assert [" ".join(line.split()) for line in lines.splitlines()] == [
        "launcher Open MPI", "rank 3", "size 8", "job mine",
        "because OMPI_COMM_WORLD_RANK=3 with OMPI_COMM_WORLD_SIZE=8 gives rank and size",
        "SLURM_PROCID=0 is ignored: OMPI_COMM_WORLD_RANK is nearer to the process",
        "PMIX_NAMESPACE=\\x1b[2J names the job",
        "TARC_JOB names the job, before anything that a launcher says"]


def test_it_takes_no_archive():
    assert "no archive" in tarc("info", "--launcher", "a.tarc", status=2).stderr


def test_real_launchers_inside_a_batch_job(mpi):
    def launch():
        command = ["env", *DAEMON.split(), tarc_path(), "info", "--launcher", "--json"]
        found = list(map(json.loads, mpi.run(3, *command).stdout.splitlines()))
        assert sorted((each["rank"], each["size"]) for each in found) == [(0, 3), (1, 3), (2, 3)]
        (job,) = {each["job"] for each in found}
        return job
    assert launch() != launch()
