"""The `convqa` command."""
