"""What is open, who it waits for, and what has been tried. It asks no model."""
