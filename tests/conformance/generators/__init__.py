"""Inputs for the suites. `suites` names them all, and caches them with llc's answers."""
