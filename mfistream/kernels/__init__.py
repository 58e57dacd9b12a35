"""The inner loops: typed Python that Cython compiles, and that also runs as it stands.

`builds/<name>/` holds the compiled modules for one instruction set. The best build that this CPU runs
goes to the front of each package's path, so importing a kernel finds it before the source.

Compiled, nothing checks an index. Three habits recur, each to spare a branch that the CPU could not foresee:

- Write, then keep: `out[size] = value; size += is_wanted`. `out` must have room for one more than is kept.
- Whole lanes: a fixed number of values is copied, and the surplus is overwritten by what comes next. Both buffers
  must have a lane to spare. They pass through a local array, such as `Int[16]`, which tells the compiler that they
  do not overlap. Cython needs its size as a literal, and that must equal the file's `LANES` or `STEP`.
- `~count` puts a flag in the sign of any count, even 0, and `max(count, ~count)` takes it off.
"""

import os
import sys
from importlib import import_module
from importlib.machinery import EXTENSION_SUFFIXES
from types import ModuleType

UNCOMPILED = "uncompiled"

_HERE = os.path.dirname(__file__)
_AVX2 = {"avx2", "bmi1", "bmi2", "f16c", "fma", "movbe", "abm", "popcnt"}
_AVX512 = _AVX2 | {"avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl", "avx512_vpopcntdq"}
_CPU_NEEDS: dict[str, set[str]] = {"avx512": _AVX512, "avx2": _AVX2, "plain": set()}


def _folder(build: str) -> str:
    return os.path.join(_HERE, "builds", build)


def _cpu_flags() -> set[str]:
    try:
        with open("/proc/cpuinfo") as lines:
            return set(next((line for line in lines if line.startswith("flags")), "").split())
    except OSError:
        return set()


def _is_built(build: str) -> bool:
    return os.path.exists(os.path.join(_folder(build), "mining", "search" + EXTENSION_SUFFIXES[0]))


def usable_builds() -> list[str]:
    """The installed builds that this CPU can run, fastest first."""
    flags = _cpu_flags()
    return [*(name for name, needs in _CPU_NEEDS.items() if needs <= flags and _is_built(name)), UNCOMPILED]


def _choose_build() -> str:
    usable = usable_builds()
    wanted = os.environ.get("MFISTREAM_BUILD")
    return wanted if wanted in usable else usable[0]


def _let_cimports_import() -> None:
    """Cython's shim cannot follow `from cython.cimports.a.b import c` into a package, so give it each module."""
    from pathlib import Path

    for declarations in Path(_HERE).glob("*/*.pxd"):
        module = f"{__name__}.{declarations.parent.name}.{declarations.stem}"
        alias = sys.modules[f"cython.cimports.{module}"] = ModuleType(module)
        vars(alias)["__getattr__"] = lambda name, module=module: getattr(import_module(module), name)


def compiled_folders(group: str) -> list[str]:
    """Only the kernels that gain from vectors are built for each instruction set; the rest are in `plain`."""
    return [] if BUILD == UNCOMPILED else [os.path.join(_folder(build), group) for build in (BUILD, "plain")]


BUILD = _choose_build()
__path__ += compiled_folders("")
if BUILD == UNCOMPILED:
    _let_cimports_import()
