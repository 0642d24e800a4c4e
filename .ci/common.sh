# shellcheck shell=bash
# What the scripts of this folder share. Each is given the Python of an environment with the `dev` extra.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
python=${1-}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Show a command's output only if it fails.
quietly() {
    "$@" >"$scratch/output" 2>&1 || { cat "$scratch/output"; return 1; }
}

from_debian() {
    dpkg --status "$@" >/dev/null 2>&1 && return
    local apt=(flock /var/lib/apt env DEBIAN_FRONTEND=noninteractive apt-get)  # one script at a time
    [ "$(id -u)" = 0 ] || apt=(sudo "${apt[@]}")
    quietly "${apt[@]}" update
    quietly "${apt[@]}" install --yes --no-install-recommends "$@"
}

# from_conda_forge FOLDER [--platform NAME] PACKAGE...
from_conda_forge() {
    command -v micromamba >/dev/null || { echo "This needs micromamba, to get other Pythons. Install it first."; exit 1; }
    quietly micromamba create --yes --override-channels --channel conda-forge --prefix "$@"
}

python_version() {
    "$python" -c 'import sysconfig; print(sysconfig.get_python_version())'
}

# Leave the sdist and its tests, but no sources to import, in the scratch folder, and go there.
leave_checkout() {
    cd "$scratch"
    mkdir checkout
    git -C "$root" ls-files --cached --others --exclude-standard | tar -C "$root" -cT - | tar -C checkout -x
    quietly "$python" -m build --sdist --no-isolation --outdir . checkout
    mv checkout/tests checkout/pyproject.toml .
    rm -r checkout
    sdist=$(echo "$scratch"/*.tar.gz)
}

# build_wheel FOLDER [VARIABLE=VALUE...], from the sdist.
build_wheel() {
    quietly env "${@:2}" "$python" -m pip wheel --no-deps --no-build-isolation --no-cache-dir --wheel-dir "$1" "$sdist"
}

# cross_compile FOLDER PLATFORM COMPILER PYTHON_HEADERS MODULE_SUFFIX [LINKED_WITH]
cross_compile() {
    build_wheel "$1" _PYTHON_HOST_PLATFORM="$2" CC="$3" CFLAGS="-DNDEBUG -fwrapv -I$4" SETUPTOOLS_EXT_SUFFIX="$5" \
        LDSHARED="$3 -shared ${6-}"
}

# install_for PLATFORM FOLDER PACKAGE..., with what tests need. pip would choose dependencies as for this machine.
install_for() {
    quietly "$python" -m uv pip install --python "$python" --python-platform "$1" --only-binary :all: \
        --compile-bytecode --link-mode copy --target "$2" "${@:3}" hypothesis pytest
}
