"""The statistics, from a design to the tests of genes and gene sets."""
