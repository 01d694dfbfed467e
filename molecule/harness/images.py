"""A container image with a shell, and with no Python and no Slurm."""

IMAGE = "/home/image"
VARIABLES = """\
FROM_IMAGE=yes
PATH=/usr/bin
LD_LIBRARY_PATH=/image/lib
NCCL_PROFILER_PLUGIN=none
CUDA_MPS_PIPE_DIRECTORY=/tmp/nvidia-mps
"""


def make_image(machine):
    """A directory, which is what the pyxis stand-in takes."""
    programs = "/usr/bin/sh /usr/bin/env /usr/bin/sleep"
    machine.sh(
        f"mkdir -p {IMAGE}; cp -L --parents {programs} $(ldd {programs} | grep -o '/lib[^ ]*' | sort -u) {IMAGE}"
    )
    machine.write(f"{IMAGE}/etc/environment", VARIABLES)
    return IMAGE
