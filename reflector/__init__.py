"""Logs to signals, findings and issues."""
