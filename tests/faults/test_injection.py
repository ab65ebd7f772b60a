"""Each call that can fail does, in turn. inject.c says what must hold after it."""

import re
import shutil

import pytest

from support.build import LIBRARIES, SOURCE, require
from support.process import run

from campaigns import THOROUGH, faults

WRITING = ["plain", "synced", "helper", "memory", "shared", "shared-helper", "root", "leaf", "life"]
WRITING += ["published", "refused", "pack", "tail"]
READING = ["read-closed", "read-unfinished", "read-shared", "read-shared-unfinished"]
READING += ["read-published", "read-tail", "read-tail-unfinished"]
ERRORS = ["ENOSPC", "EDQUOT", "EIO", "EMFILE", "ENOMEM"]

CASES = [(scene, fault, span) for scene in WRITING + READING for fault in ERRORS
         for span in ("once", "lasting") if scene in WRITING or fault not in ERRORS[:2]]
CASES += [(scene, fault, "once") for scene in WRITING + READING for fault in ("EINTR", "short")]
CASES += [(scene, fault, "once") for scene in WRITING if scene not in ("memory", "life", "pack")
          for fault in ("kill", "torn")]


def stride(scene, fault):
    """The quick run has every system call of the plain scene, and a sample of the rest."""
    if THOROUGH or fault == "torn" or (scene == "plain" and fault in ("ENOSPC", "EIO", "kill")):
        return 1
    return {"ENOMEM": 29, "EIO": 17, "EMFILE": 7}.get(fault, 11)


@pytest.mark.parametrize("scene, fault, span", CASES)
def test_fault_at_each_call(scratch, scene, fault, span):
    if scene == "read-published":
        shutil.copytree(SOURCE / "tests/faults/frozen/2-published.tarc", scratch / "new/a.tarc")
    output = run(faults("inject"), scratch, scene, fault, span, stride(scene, fault),
                 env={"TMPDIR": scratch}, timeout=1800 if THOROUGH else 120).stdout
    runs, errors = map(int, output.split())
    print(f"\n{runs} runs, {errors} with an error")
    assert runs > 0
    assert errors > 0 or span == "once"


def test_every_call_that_can_fail_is_interposed():
    fallible = re.compile(r"(open|creat|p?write|pread|f?sync|fdatasync|msync|close|mkdir|rename|"
                          r"(un|sym)?link|rmdir|remove|f?truncate|[fl]?statx?|access|(fd)?opendir|"
                          r"readdir|getdirentries|mmap|mremap|(posix_)?fallocate|\w*alloc\w*|"
                          r"posix_memalign|strn?dup|v?asprintf|pthread_create|ZSTD_create\wCtx)"
                          r"(at)?(64)?")
    listing = run(require("nm"), "-D", "--undefined-only", LIBRARIES / "libtarc.so").stdout
    called = {word.split("@")[0] for word in listing.split() if not word.startswith("_")}
    makefile = (SOURCE / "tests/faults/local.am").read_text().replace("\\\n", "")
    interposed = set(re.search(r"^INTERPOSED = (.*)", makefile, re.M)[1].split())
    assert "pwrite64" in called
    assert set(filter(fallible.fullmatch, called)) - interposed == set()
