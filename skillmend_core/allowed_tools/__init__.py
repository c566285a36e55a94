"""`allowed-tools`: what its entries cover, what a skill needs of it, and what is safe to add."""

from skillmend_core.allowed_tools.entries import covers
from skillmend_core.allowed_tools.safety import is_safe

__all__ = ["covers", "is_safe"]
