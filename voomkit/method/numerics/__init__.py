"""Batched least squares and LOWESS, on plain arrays."""
