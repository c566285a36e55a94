"""Issues to decisions, edits and pull requests."""
