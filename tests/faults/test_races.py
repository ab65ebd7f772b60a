"""Threads, under ThreadSanitizer. A build with other sanitizers runs them under those."""

import pytest

from support.build import SANITIZED, require
from support.process import run

from campaigns import amount, faults

BUSY = {"TARC_HELPER": 1, "TARC_SYNC": "500us", "TARC_BUFFER": "32k"}
SHARED = {"TARC_FILES": "process", "TARC_SYNC": "500us", "TARC_BUFFER": "4k"}


@pytest.mark.parametrize("settings", [{}, BUSY, SHARED],
                         ids=["default", "helper and sync", "a file a process"])
@pytest.mark.parametrize("scene", ["watched", "shared-reader", "ending", "handles", "cancelled"])
def test_threads(scratch, scene, settings):
    # Older ThreadSanitizers cannot start where newer kernels put the heap at random.
    command = [faults("races")] if SANITIZED else [require("setarch"), "-R", faults("races-tsan")]
    for number in range(amount(1, 5)):
        run(*command, scene, scratch / f"{number}.tarc",
            env={**settings, "TSAN_OPTIONS": "exitcode=99"})
