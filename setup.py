"""Builds the extension modules. Everything else is in pyproject.toml."""

from glob import glob
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

C_SOURCES = {"sdgensim._kernels.simd": sorted(glob("sdgensim/_kernels/c/*.c"))}
MODULES = {".".join(path.with_suffix("").parts): path for path in sorted(Path("sdgensim").rglob("*.pyx"))}

extensions = [
    Extension(
        name,
        [path.as_posix(), *C_SOURCES.get(name, [])],
        include_dirs=["sdgensim/_kernels"],
        depends=sorted(glob("sdgensim/_kernels/c/*.h")),
        extra_compile_args=["-O3", "-g0", "-ffp-contract=fast"],
    )
    for name, path in MODULES.items()
]

setup(
    options={"build_ext": {"parallel": True}},
    ext_modules=cythonize(
        extensions,
        build_dir="build/cython",
        compiler_directives={
            "language_level": 3,
            "boundscheck": False,
            "wraparound": False,
            "initializedcheck": False,
            "cdivision": True,
        },
    ),
)
