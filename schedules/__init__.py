"""Nightly runs: cron times, the local service, and the GitHub Actions workflows."""
