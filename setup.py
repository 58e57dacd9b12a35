"""Compiles the kernels into mfistream/kernels/builds/<instruction set>/, from their one source."""

import os
import platform
import subprocess
import sys
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

KERNELS = "mfistream.kernels"
SHARED_RUNTIME = f"{KERNELS}._runtime"
VECTORISED = {
    *(f"mining.{name}" for name in ("bitwise", "edges", "histories", "phases", "projection", "search", "sorting")),
    *(f"outputs.{name}" for name in ("format", "framing")),
}
# No fused multiply-add: every build must print the same digits. Python's own flags would let signed
# integers wrap, which keeps the compiler from merging neighbouring loads.
COMMON_FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-fstrict-overflow", "--param=max-inline-insns-auto=200"]
# GCC would turn a loop over 32 bytes into a copy by way of the stack, which takes twice as long.
GCC_VECTOR_FLAGS = ["-fno-tree-loop-distribute-patterns"]
VECTOR_FLAGS = {
    "avx2": ["-march=x86-64-v3"],
    "avx512": ["-march=x86-64-v4", "-mavx512vpopcntdq", "-mprefer-vector-width=512"],
}
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
    "infer_types": True,
    "auto_pickle": False,
}


class BuildKernels(build_ext):
    def build_extension(self, extension):
        # Builds share their C files, so they must not share object files.
        builder = build_ext(self.distribution)
        builder.__dict__.update(self.__dict__, build_temp=os.path.join(self.build_temp, extension.name))
        builder.build_extension(extension)

    def copy_extensions_to_source(self):
        for extension in self.extensions:
            Path(*extension.name.split(".")).parent.mkdir(parents=True, exist_ok=True)
        super().copy_extensions_to_source()


def is_gcc():
    compiler = os.environ.get("CC") or sysconfig.get_config_var("CC")
    return "Free Software Foundation" in subprocess.getoutput(f"{compiler} --version")


def extensions():
    sources = [path for path in sorted(Path("mfistream/kernels").glob("*/*.py")) if path.stem != "__init__"]
    translated = cythonize(
        [
            *(Extension(f"{KERNELS}.{path.parent.name}.{path.stem}", [str(path)]) for path in sources),
            Extension(SHARED_RUNTIME, ["build/cython/_runtime.c"]),
        ],
        build_dir="build/cython",
        compiler_directives=DIRECTIVES,
        shared_utility_qualified_name=SHARED_RUNTIME,
    )
    has_vector_builds = sys.platform == "linux" and platform.machine() == "x86_64"
    further = GCC_VECTOR_FLAGS if is_gcc() else []
    for module in translated:
        name = module.name.removeprefix(f"{KERNELS}.")
        builds = {"plain": []} | (VECTOR_FLAGS if has_vector_builds and name in VECTORISED else {})
        for build, flags in builds.items():
            yield Extension(
                f"{KERNELS}.builds.{build}.{name}",
                module.sources,
                extra_compile_args=COMMON_FLAGS + flags + (further if name in VECTORISED else []),
                optional=True,
            )


setup(
    ext_modules=list(extensions()),
    cmdclass={"build_ext": BuildKernels},
    options={"build_ext": {"parallel": os.cpu_count()}},
)
