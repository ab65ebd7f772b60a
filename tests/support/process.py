"""Running programs, always with a deadline and a check of their exit status."""

import contextlib
import json
import os
import shlex
import signal
import subprocess

import pytest

from .build import tarc_path

TIMEOUT = 120


def _stop(process):
    """Ends a process group. SIGTERM first, so that a launcher takes its ranks with it."""
    for number in (signal.SIGTERM, signal.SIGKILL):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, number)
        with contextlib.suppress(subprocess.TimeoutExpired):
            return process.communicate(timeout=5)
    return "", ""


def run(*command, status=0, env=None, timeout=TIMEOUT, input=None, text=True, **options):
    """Runs a command and returns its CompletedProcess.

    `status` is the exit status that it must have, or None for any. `env` is added to the
    environment. Other options go to Popen.
    """
    command = [word if isinstance(word, bytes) else str(word) for word in command]
    shown = shlex.join(map(os.fsdecode, command))
    options = {
        "stdin": subprocess.DEVNULL if input is None else subprocess.PIPE,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.PIPE,
        "env": {**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
        **({"encoding": "utf-8", "errors": "surrogateescape"} if text else {}),
        **options,
    }
    with subprocess.Popen(command, start_new_session=True, **options) as process:
        try:
            out, err = process.communicate(input, timeout)
        except subprocess.TimeoutExpired:
            out, err = _stop(process)
            pytest.fail(f"{shown}\nstill ran after {timeout} s\n{_tails(out, err)}")
        except BaseException:
            _stop(process)
            raise
    if status is not None and process.returncode != status:
        pytest.fail(f"{shown}\nexited with {process.returncode}, not {status}\n{_tails(out, err)}")
    return subprocess.CompletedProcess(command, process.returncode, out, err)


def _tails(out, err):
    return f"--- stdout\n{(out or '')[-3000:]}\n--- stderr\n{(err or '')[-6000:]}"


def tarc(*arguments, **options):
    """Runs the built command."""
    return run(tarc_path(), *arguments, **options)


def tarc_json(verb, *arguments, **options):
    """What a verb says with --json: one object, or for print a list of them."""
    output = tarc(verb, "--json", *arguments, **options).stdout
    if verb == "print":
        return [json.loads(line) for line in output.split("\n") if line]
    return json.loads(output)
