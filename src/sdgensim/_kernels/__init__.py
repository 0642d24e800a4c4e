"""The arithmetic, in C and Cython. It takes arrays and holds no GIL."""

from importlib.util import find_spec

if find_spec(f"{__name__}.simd") is None:
    raise ImportError(
        f"sdgensim was imported from its source folder, where the kernels ({__path__[0]}) are not compiled for this "
        "Python. Run `pip install .` in the clone, and start Python outside `src` and without it on PYTHONPATH. To "
        "work on the source, run `pip install --editable .`"
    )
