"""See smpquery."""

from .smpquery import main as main
