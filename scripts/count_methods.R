# P-values of edgeR and DESeq2 for two groups. Run by store_count_methods.py.
# Each line of standard input names a folder with counts.tsv and samples.tsv (group, lib_size);
# p.tsv is written there. Both packages use the library sizes given, as voom does.
suppressMessages({
  library(edgeR)
  library(DESeq2)
})

input <- file("stdin", "r")
while (length(folder <- readLines(input, 1))) {
  counts <- as.matrix(read.delim(file.path(folder, "counts.tsv"), row.names = 1))
  samples <- read.delim(file.path(folder, "samples.tsv"), row.names = 1, stringsAsFactors = TRUE)
  design <- model.matrix(~group, samples)

  y <- estimateDisp(DGEList(counts, lib.size = samples$lib_size, group = samples$group), design)
  dds <- DESeqDataSetFromMatrix(counts, data.frame(group = samples$group), ~group)
  sizeFactors(dds) <- samples$lib_size / exp(mean(log(samples$lib_size)))

  p <- cbind(
    "edgeR exact" = exactTest(y)$table$PValue,
    "edgeR QL" = glmQLFTest(glmQLFit(y, design))$table$PValue,
    "DESeq2" = results(DESeq(dds, quiet = TRUE))$pvalue
  )
  rownames(p) <- rownames(counts)
  write.table(p, file.path(folder, "p.tsv"), sep = "\t", quote = FALSE, col.names = NA)
  cat("done\n")
  flush(stdout())
}
