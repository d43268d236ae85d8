"""Scoring decoded populations."""
