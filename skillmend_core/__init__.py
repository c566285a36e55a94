"""What the reflector, triage and the gates share."""
