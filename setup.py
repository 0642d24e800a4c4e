"""Builds the extension modules. Everything else is in pyproject.toml."""

from glob import glob

from Cython.Build import cythonize
from setuptools import Extension, setup

C_SOURCES = {"_simd": ["sdgensim/simd/avx2.c", "sdgensim/simd/portable.c"]}

extensions = [
    Extension(
        f"sdgensim.{name}",
        [f"sdgensim/{name}.pyx", *C_SOURCES.get(name, [])],
        include_dirs=["sdgensim"],
        depends=sorted(glob("sdgensim/simd/*.h")),
        extra_compile_args=["-O3", "-g0", "-ffp-contract=fast"],
    )
    for name in ["_simd", "_rows", "_noise", "_reader", "_step", "_loops"]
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
