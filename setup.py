"""Builds the extension modules and the description for a package index. Everything else is in pyproject.toml."""

import os
import runpy
import shutil
import subprocess
import sys
import sysconfig
from glob import glob
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

C_SOURCES = {"sdgensim._kernels.simd": sorted(glob("src/sdgensim/_kernels/c/*.c"))}
MODULES = {".".join(path.with_suffix("").parts[1:]): path for path in sorted(Path("src").rglob("*.pyx"))}

# Microsoft's compiler has no vector types, so Windows takes MinGW's GCC. That cannot align its stack for AVX
# (GCC bug 54412), and its own libraries are on no user's machine.
FOR_WINDOWS = sysconfig.get_platform().startswith("win")  # also when cross-compiling
WINDOWS_FLAGS = ["-DMS_WIN64=", "-Wa,-muse-unaligned-vector-move"] if FOR_WINDOWS else []


def check_windows_compiler() -> None:
    compiler = shutil.which(os.environ.get("CC", "gcc")) or shutil.which(os.environ.get("CC", "gcc").split()[0])
    banner = subprocess.run([compiler, "--version"], capture_output=True, check=False).stdout if compiler else b""
    if not compiler or b"clang" in banner.lower():
        cause = f"{compiler} is Clang" if compiler else "there is no GCC on the PATH"
        sys.exit(
            f"sdgensim cannot be built: {cause}. On Windows it needs MinGW-w64's GCC; Microsoft's compiler and Clang "
            "will not do. Install a wheel of sdgensim, or run `conda install -c conda-forge gcc` and try again"
        )


if os.name == "nt" and {"bdist_wheel", "editable_wheel", "build", "build_ext"} & set(sys.argv):
    check_windows_compiler()

# Each module would otherwise compile its own copy of Cython's memoryview code, which takes longer than the rest of it.
SHARED_MODULE = "sdgensim._kernels.cython_runtime"

extensions = [
    Extension(
        name,
        [path.as_posix(), *C_SOURCES.get(name, [])] if path else [],
        include_dirs=["src/sdgensim/_kernels"],
        depends=sorted(glob("src/sdgensim/_kernels/c/*.h")),
        extra_compile_args=["-O3", "-g0", "-ffp-contract=fast", "-fno-math-errno", *WINDOWS_FLAGS],
        extra_link_args=["-static"] if FOR_WINDOWS else [],
    )
    for name, path in {**MODULES, SHARED_MODULE: None}.items()
]

describe = runpy.run_path("docs/package_index.py")["description"]

setup(
    long_description=describe(Path("README.md").read_text("utf-8"), os.environ),
    long_description_content_type="text/markdown",
    options={"build_ext": {"parallel": True, "compiler": "mingw32" if os.name == "nt" else None}},
    ext_modules=cythonize(
        extensions,
        shared_utility_qualified_name=SHARED_MODULE,
        build_dir="build/cython",
        include_path=["src"],
        compiler_directives={
            "language_level": 3,
            "boundscheck": False,
            "wraparound": False,
            "initializedcheck": False,
            "cdivision": True,
        },
    ),
)
