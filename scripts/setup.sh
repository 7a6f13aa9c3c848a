# shellcheck shell=bash
# Sourced by scripts/demo, scripts/test, .ci/run and bench/run: what each needs, and how to install and build it.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cd "$ROOT" || exit

# Debian's python3-* packages belong to this interpreter, whatever else is on the PATH.
PYTHON=${PYTHON:-$([ -x /usr/bin/python3 ] && echo /usr/bin/python3 || echo python3)}

# shellcheck disable=SC2034  # each script uses some of these
{
    LIBRARY_PACKAGES=(libc6-dev libhdf5-dev libopenblas-openmp-dev liblapacke-dev libyaml-dev librandom123-dev
        libutf8proc-dev libxxhash-dev libjansson-dev libqhull-dev)
    BUILD_PACKAGES=(gcc make cmake "${LIBRARY_PACKAGES[@]}")
    MPI_PACKAGES=(libopenmpi-dev openmpi-bin)
    TEST_PACKAGES=(libcmocka-dev python3-pytest python3-pytest-xdist python3-numpy python3-scipy python3-mpmath python3-yaml
        python3-h5py python3-pandas python3-xarray python3-netcdf4 python3-h5netcdf netcdf-bin hdf5-tools chromium git
        python3-venv iproute2 strace pkg-config dpkg-dev file
        "${MPI_PACKAGES[@]}")
    # The tests start these daemons themselves, in a private network namespace.
    SLURM_PACKAGES=(slurmctld slurmd slurm-client munge)
    LINT_PACKAGES=(clang clang-format clang-tidy libclang-rt-dev libomp-dev shellcheck python3-venv)
    ARM_PACKAGES=(gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user)
    PEER_PACKAGES=(g++ libsundials-dev libsiconos-numerics-dev libsuitesparse-dev libsleef-dev calculix-ccx python3-venv
        python3-numpy python3-scipy python3-mpmath python3-yaml python3-h5py python3-pandas python3-xarray python3-h5netcdf time iproute2 "${MPI_PACKAGES[@]}")
}

# Installs those of the named Debian packages that are missing. Without apt or the right to use it, only names them.
install_packages() {
    if ! command -v apt-get > /dev/null || ! command -v dpkg-query > /dev/null; then
        echo "There is no apt here. If what follows fails, install your system's equivalents of: $*" >&2
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2> /dev/null) == installed* ]] || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    if [ "$(id -u)" -ne 0 ]; then
        if ! command -v sudo > /dev/null || ! { sudo -n true 2> /dev/null || sudo -v; }; then
            echo "If what follows fails, have an administrator install: ${missing[*]}" >&2
            return
        fi
        as_root=(sudo)
    fi
    echo "Installing ${missing[*]}" >&2
    local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    "${apt[@]}" update >&2 || echo "Some package lists could not be updated; trying with those at hand." >&2
    "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2
}

# Installs PyPI packages into .venv/NAME, which also sees the system's: install_python NAME REQUIREMENT...
install_python() {
    local venv=.venv/$1
    shift
    [ -x "$venv/bin/pip" ] || "$PYTHON" -m venv --system-site-packages "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check "$@" >&2
}

# configure FOLDER [CMAKE OPTION...]
configure() {
    cmake -S . -B "$@" --log-level=WARNING >&2
}

# build FOLDER [TARGET...]
build() {
    local folder=$1
    shift
    cmake --build "$folder" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}" --target "${@:-all}" >&2
}

# run_tests FOLDER [PYTEST OPTION...]
run_tests() {
    local folder=$1
    shift
    ctest --test-dir "$folder" --output-on-failure --no-tests=error --parallel 2
    # Two files at once. Threads that spin while they wait would take the other's core.
    OMP_WAIT_POLICY=passive TIPPE=$ROOT/$folder/tippe "$PYTHON" -m pytest -q -rsf -n 2 --dist loadfile "$@"
}
