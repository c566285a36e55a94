"""Shrink a skill, and account for every part of its old text."""
