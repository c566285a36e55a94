"""From an accepted finding to a fix with its evidence."""
