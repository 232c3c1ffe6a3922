"""Search, confirmation, and each kind of claim."""
