"""The primary config and the shipped experiments."""
