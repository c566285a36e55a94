"""The leak scan: what must not be published, and what no model should see."""

from skillmend_core.leaks.scanner import Leak, Scanner, Span

__all__ = ["Leak", "Scanner", "Span"]
