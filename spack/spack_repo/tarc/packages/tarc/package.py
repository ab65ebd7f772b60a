"""tarc for Spack 1. It builds the branch main of the checkout that this file is in."""

from pathlib import Path

from spack.package import depends_on, extends, variant, version
from spack_repo.builtin.build_systems.autotools import AutotoolsPackage


class Tarc(AutotoolsPackage):  # type: ignore[misc]
    """Writes, reads and merges traces of parallel programs, in place of OTF2."""

    git = Path(__file__).resolve().parents[5].as_uri()

    version("main", branch="main")

    variant("mpi", default=True, description="The MPI tracer and back end")
    variant("otf2", default=True, description="Conversion, and the drop-in for libotf2")
    variant("python", default=False, description="What the Python package needs to read")

    for tool in "c", "autoconf", "automake", "libtool", "m4", "pkgconfig", "python@3.9:":
        depends_on(tool, type="build")
    for library in "elfutils@0.171:", "json-c@0.13:", "uuid", "xxhash@0.8:", "zlib", "zstd@1.4:":
        depends_on(library)
    depends_on("mpi", when="+mpi")
    depends_on("otf2@3:", when="+otf2")
    extends("python", when="+python")
    for module in "py-numpy", "py-pandas", "py-pyarrow", "py-tqdm":
        depends_on(module, when="+python", type="run")

    def configure_args(self) -> list[str]:
        return [f"PYTHON={self.spec['python'].command.path}",
                f"MPICC={self.spec['mpi'].mpicc}" if "+mpi" in self.spec else "--without-mpi",
                *([] if "+otf2" in self.spec else ["--without-otf2"])]
