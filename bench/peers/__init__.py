"""Services that a user would otherwise write around a peer."""
