"""Formulas and contrasts, parsed and never evaluated."""
