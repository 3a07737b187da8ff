"""The `isyarat` command."""
