"""The statistics: one topic a module, each with its formula, its paper and its R counterpart."""
