"""Where the lab keeps its things, and what it calls them."""

from __future__ import annotations

from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
STANDINS = CHECKOUT / "molecule/standins"
INVENTORY = CHECKOUT / "inventories/lab/hosts.ini"
STATE = CHECKOUT / ".lab"
BUILT = STATE / "built"
SSH_KEY = STATE / "id_ed25519"

# Names the network, and labels everything that `down` removes.
NAME = "gpuops-lab"
SUBNET = "10.77.0"
HOME_VOLUME = f"{NAME}-home"
INSTALLED_IMAGE = f"localhost/{NAME}-installed"
VIRTUAL_IMAGE = f"localhost/{NAME}-virtual"


def container(host: str) -> str:
    return f"{NAME}-{host}"


def bare_image(suite: str) -> str:
    return f"localhost/{NAME}-{suite}"


def node_directory(host: str) -> Path:
    """The directory that a node sees as /etc/lab."""
    return STATE / "nodes" / host
