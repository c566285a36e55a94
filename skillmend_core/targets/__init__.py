"""The texts that instruct an agent: reading them, showing them to a model, and editing them."""
