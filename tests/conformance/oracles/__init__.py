"""Where expected results come from: a real llc, and the files that it prints."""
