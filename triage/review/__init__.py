"""The gates, on anyone's change."""
