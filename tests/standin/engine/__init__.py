"""Runs trees: each statement is bound to typed closures, which are then called."""
