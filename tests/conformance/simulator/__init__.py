"""A second opinion on the checker, which runs a function on concrete numbers."""
