"""Signals to findings, and findings to issues."""
