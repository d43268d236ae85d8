"""The `evoloom` command."""
