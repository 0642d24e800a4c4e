"""The rows that best match a query."""
