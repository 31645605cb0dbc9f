"""voomkit's own test, for designs in which limma's breaks the FDR. All else in `method` is published."""
