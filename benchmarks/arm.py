"""The instructions of one tile on ARM64, counted under qemu. It needs Debian's gcc-aarch64-linux-gnu and qemu-user."""

import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
VECTOR_MULTIPLY_ADDS = 3 * 16 * 40 * 208 // 4  # in tile.c: three products, of four floats an instruction


def instructions(program: Path, n_tiles: int) -> int:
    command = ["qemu-aarch64", "-singlestep", "-d", "exec,nochain", program, str(n_tiles)]
    return subprocess.run(command, capture_output=True, check=True).stderr.count(b"\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        flags = ["-O3", "-ffp-contract=fast", "-static", f"-I{HERE.parent / 'src/sdgensim/_kernels/c'}"]
        subprocess.run(["aarch64-linux-gnu-gcc", *flags, HERE / "tile.c", "-lm", "-o", f"{folder}/tile"], check=True)
        count = instructions(Path(folder, "tile"), 2) - instructions(Path(folder, "tile"), 1)
    print(f"{count:,} instructions, of which {VECTOR_MULTIPLY_ADDS / count:.0%} are the products' multiply-adds")
