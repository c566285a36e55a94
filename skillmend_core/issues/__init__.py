"""Findings, and the records that issues keep of them."""
