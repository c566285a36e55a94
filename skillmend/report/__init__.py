"""What `skillmend report` shows: in the terminal, and on one page."""
