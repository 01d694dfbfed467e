# shellcheck shell=bash
# Sourced by the other commands here: installs what is missing and sets up the environment.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# For another ansible-core than the pinned one, set LAB_ANSIBLE to its version, and if need be LAB_PYTHON.
venv=$root/.venv${LAB_ANSIBLE:+-$LAB_ANSIBLE}

say() { printf '==> %s\n' "$*" >&2; }

# The lab's containers need root: they run systemd, delegate cgroups and make device files.
become_root() {
  [ "$(id -u)" = 0 ] || exec sudo --preserve-env "$0" "$@"
}

need_packages() {
  local package missing=() as_root=()
  for package in "$@"; do
    [ "$(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  say "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq >&2 || say "Some package lists could not be refreshed; trying anyway"
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
    -o DPkg::Lock::Timeout=300 "${missing[@]}" </dev/null >/dev/null
}

need_python_tools() {
  cmp -s "$root/requirements-dev.txt" "$venv/installed.txt" && return
  need_packages python3-venv git gcc libc6-dev
  say "Installing Ansible, molecule and the test tools into ${venv#"$root"/}"
  "${LAB_PYTHON:-python3}" -m venv "$venv"
  sed "${LAB_ANSIBLE:+s/^ansible-core==.*/ansible-core==$LAB_ANSIBLE/}" "$root/requirements-dev.txt" >"$venv/wanted.txt"
  "$venv/bin/pip" install --quiet --requirement "$venv/wanted.txt" >&2
  cp "$root/requirements-dev.txt" "$venv/installed.txt"
}

need_lab_tools() {
  need_packages podman runc netavark iptables mmdebstrap debian-archive-keyring openssh-client gpg gpg-agent gcc libc6-dev
}

# Makes this checkout the installed gpuops.slurm.
use_checkout() {
  mkdir -p "$root/.cache/collections/ansible_collections/gpuops"
  [ -L "$root/.cache/collections/ansible_collections/gpuops/slurm" ] ||
    ln -s ../../../.. "$root/.cache/collections/ansible_collections/gpuops/slurm"
  export ANSIBLE_COLLECTIONS_PATH="$root/.cache/collections"
  # As variables, since molecule replaces any ansible.cfg with its own. Lab nodes get new host keys when they are made.
  export ANSIBLE_PIPELINING="${ANSIBLE_PIPELINING:-true}" ANSIBLE_FORKS="${ANSIBLE_FORKS:-8}"
  export ANSIBLE_PYTHON_INTERPRETER=auto_silent ANSIBLE_HOST_KEY_CHECKING=false
  export ANSIBLE_SSH_ARGS="-o ControlMaster=auto -o ControlPersist=120s -o ServerAliveInterval=5 \
    -o UserKnownHostsFile=/dev/null -o IdentitiesOnly=yes -o LogLevel=ERROR"
  export ANSIBLE_PRIVATE_KEY_FILE="$root/.lab/id_ed25519" LAB_BUILT="$root/.lab/built"
  export MOLECULE_GLOB="$root/molecule/*/molecule.yml"
  export ANSIBLE_CALLBACK_RESULT_FORMAT=yaml MOLECULE_COMMAND_BORDERS=false MOLECULE_REPORT=false
  [ -t 1 ] || export NO_COLOR=1
  export PYTHONWARNINGS="ignore:DSA is deprecated"  # ansible-core imports it, and would say so at every start
  export PATH="$venv/bin:$PATH" PYTHONPATH="$root/molecule" LC_ALL=C.UTF-8
}
