"""From users' files to `Counts`."""
