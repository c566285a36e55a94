"""Events to signals: the moments at which a skill may have let its user down."""
