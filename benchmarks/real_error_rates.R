# R's side of real_error_rates.py. Each line of the input names a folder with one draw and one tool to run.
# The p-values are written to p.txt there, and the script answers with a line.
suppressPackageStartupMessages({
  library(edgeR)
  library(DESeq2)
})

# The correlation and the dispersion trend are shared by all genes, so an even spread of genes gives them.
some <- function(y, n) order(rowSums(y$counts))[seq(1, nrow(y), length.out = n)]
moderated <- function(fit, tested, ...) topTable(eBayes(fit, ...), tested, Inf, sort.by = "none")$P.Value

tools <- list(
  voom = function(y, design, tested) moderated(lmFit(voom(y, design), design), tested),
  trend = function(y, design, tested) moderated(lmFit(y, design), tested, trend = TRUE),
  weights = function(y, design, tested) moderated(lmFit(voomWithQualityWeights(y, design), design), tested),
  block = function(y, design, tested) {
    block <- y$samples$subject
    rho <- suppressWarnings(duplicateCorrelation(voom(y, design)[some(y, 300), ], design, block = block)$consensus)
    v <- voom(y, design, block = block, correlation = rho)
    moderated(lmFit(v, design, block = block, correlation = rho), tested)
  },
  edgeR = function(y, design, tested) {
    trend <- estimateDisp(y[some(y, 1000), ], design, tagwise = FALSE)
    dispersion <- approx(trend$AveLogCPM, trend$trended.dispersion, aveLogCPM(y), rule = 2, ties = mean)$y
    glmQLFTest(glmQLFit(y, design, dispersion = dispersion), tested)$table$PValue
  },
  DESeq2 = function(y, design, tested) {
    data <- DESeqDataSetFromMatrix(y$counts, y$samples, ~1)
    if (length(tested) > 1) {
      fit <- DESeq(data, "LRT", full = design, reduced = design[, -tested, drop = FALSE], quiet = TRUE)
      return(results(fit, independentFiltering = FALSE)$pvalue)
    }
    fit <- DESeq(data, full = design, quiet = TRUE)
    results(fit, name = resultsNames(fit)[tested], independentFiltering = FALSE)$pvalue
  }
)

input <- file("stdin", "r")
while (length(folder <- readLines(input, 1))) {
  read <- function(name) read.csv(file.path(folder, name), row.names = 1)
  job <- readLines(file.path(folder, "job.txt")) # the tool, and how many of the design's last columns to test
  y <- as.matrix(read("values.csv"))
  design <- as.matrix(read("design.csv"))
  if (job[1] != "trend") {
    samples <- read("samples.csv")
    y <- calcNormFactors(DGEList(y, lib.size = samples$size, samples = samples["subject"]))
  }
  p <- suppressMessages(tools[[job[1]]](y, design, ncol(design) + 1 - seq_len(as.integer(job[2]))))
  writeLines(format(p, digits = 10), file.path(folder, "p.txt"))
  cat("done\n")
}
