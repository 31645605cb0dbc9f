"""Tests of sets of genes."""
