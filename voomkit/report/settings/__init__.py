"""What a report was told, by flags, analysis.yaml or a notebook's parameters."""
