"""The ways to install the package, besides pip on the checkout, which made this environment."""

import re
import sys
import venv

import pytest

from frames import python
from support.build import SOURCE, STAGED
from support.process import run

READ = "import sys, tarc; print(tarc.__file__, len(tarc.open(sys.argv[1]).calls()))"


def test_a_wheel_from_a_git_url_needs_no_other_tarc(archives, tmp_path):
    if not (SOURCE / ".git").exists():
        pytest.skip("this is no clone")
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-cache-dir",
        f"git+{SOURCE.as_uri()}", cwd=tmp_path, env={"CFLAGS": "-O0"}, timeout=600)
    (wheel,) = tmp_path.glob("tarc_trace-*-py3-none-linux_*.whl")
    venv.create(tmp_path / "new")
    interpreter = tmp_path / "new/bin/python"
    run(sys.executable, "-m", "pip", "--python", interpreter, "install", "--no-deps", wheel)
    (packages,) = tmp_path.glob("new/lib/*/site-packages")
    (packages / "dependencies.pth").write_text("\n".join(
        folder for folder in sys.path if folder.endswith("-packages")))
    assert run(interpreter, "-c", READ, archives["small"], cwd="/", env={"LD_LIBRARY_PATH": ""}
               ).stdout == f"{packages}/tarc/__init__.py 3\n"
    assert (packages / "tarc/py.typed").exists()
    needed = run("readelf", "--dynamic", packages / "tarc/libtarc-python.so").stdout
    assert set(re.findall(r"NEEDED.*\[lib(\w+)", needed)) <= {
        "c", "dl", "m", "pthread", "uuid", "xxhash", "zstd"}


def test_make_install_has_the_whole_package(archives):
    (package,) = (path.parent for path in STAGED.rglob("py.typed"))
    assert {path.name for path in package.glob("*.py")} == {
        path.name for path in SOURCE.glob("python/tarc/*.py")}
    assert python(READ, archives["small"], env={"PYTHONPATH": package.parent}
                  ).stdout == f"{package}/__init__.py 3\n"
