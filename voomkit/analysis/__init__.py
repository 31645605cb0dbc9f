"""The whole analysis in one call, and what there is to say about a run."""
