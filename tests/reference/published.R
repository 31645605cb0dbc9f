# limma's and edgeR's figures for the Nigerian, fly and Smchd1 studies. Run from the project's root, with
# VOOMKIT_DATA naming a folder of the downloads (docs/library.md):
#   Rscript tests/reference/published.R
suppressMessages({
  library(edgeR)
  library(Biobase)
})
file_of <- function(name) file.path(Sys.getenv("VOOMKIT_DATA"), name)
for (name in c("pickrell1", "annotEnsembl63", "genderGenes", "bdgp6", "lymphomaRNAseq")) load(file_of(paste0(name, ".rda")))

rows <- list()
record <- function(figure, value) rows[[length(rows) + 1]] <<- data.frame(figure, value = unname(value))
normalised <- function(counts, keep) calcNormFactors(DGEList(counts)[keep, ])
adjusted <- function(p) p.adjust(p, "BH")

# Nigerian men against women
counts <- exprs(pickrell1.eset)
design <- model.matrix(~ I(pickrell1.eset$gender == "male"))
record("nigerian genes by filterByExpr", sum(filterByExpr(counts, group = pickrell1.eset$gender)))
keep <- rowSums(cpm(counts) > 1) >= 20 & rownames(counts) %in% rownames(annotEnsembl63)
v <- voom(normalised(counts, keep), design, span = 0.5)
hits <- topTable(eBayes(lmFit(v, design)), 2, Inf, p.value = 0.05)
record(c("nigerian genes", "nigerian up", "nigerian down"), c(sum(keep), sum(hits$logFC > 0), sum(hits$logFC < 0)))
sets <- ids2indices(list(Y = msYgenes, "X escape" = XiEgenes), rownames(v))
tested <- camera(v, sets, design, 2, inter.gene.cor = NA)
record(paste("genes in", rownames(tested)), tested$NGenes)
record(paste("camera p of", rownames(tested)), tested$PValue)

# Fly embryos
counts <- as.matrix(read.delim(file_of("modencodefly_pooledreps_count_table.txt"), row.names = 1))
stage <- read.table(file_of("modencodefly_phenodata.txt"), header = TRUE, row.names = 1)[colnames(counts), "stage"]
embryo <- startsWith(stage, "Embryos")
hours <- as.integer(substring(stage[embryo], nchar(stage[embryo]) - 1))
counts <- counts[, embryo]
design <- model.matrix(~ poly(hours, 2))
v <- voom(normalised(counts, rowSums(cpm(counts) > 1) > 0), design, span = 0.5)
fit <- eBayes(lmFit(v, design))
hits <- rownames(topTable(fit, 2:3, Inf, p.value = 0.05))
peak <- hours[max.col(fitted(fit)[hits, ], "first")]
record(c("fly genes", "fly hits"), c(nrow(v), length(hits)))
record(paste("fly peaks at", sort(hours)), as.vector(table(peak)))

# The exact F-test, from each gene's residual sums of squares with and without the curve
rss <- function(fit) fit$sigma^2 * fit$df.residual
f <- (rss(lmFit(v, design[, 1, drop = FALSE])) - rss(fit)) / 2 / fit$s2.post
record("fly hits by the exact F", sum(adjusted(pf(f, 2, fit$df.total, lower.tail = FALSE)) < 0.05))

terms <- read.delim(file_of("GO_annotations-7227-prop-entrez-all.tsv"), quote = "", colClasses = "character")
terms <- terms[terms$go_domain == "biological_process", ]
members <- function(terms) intersect(bdgp6$ensgene[bdgp6$entrez %in% unlist(strsplit(terms$genes, "|", fixed = TRUE))], rownames(v))
universe <- members(terms)
term <- members(terms[terms$go_term == "anatomical structure morphogenesis", ])
hump <- intersect(hits[peak %in% c(14, 16)], universe)
record("fly p of morphogenesis",
       phyper(sum(hump %in% term) - 1, length(term), length(universe) - length(term), length(hump), lower.tail = FALSE))

# Smchd1
counts <- lymphomaRNAseq$counts
y <- normalised(counts, rowSums(cpm(counts) > 0.5) >= 3)
design <- model.matrix(~ factor(lymphomaRNAseq$samples$genotype))
n_hits <- function(v) sum(adjusted(eBayes(lmFit(v, v$design))$p.value[, 2]) < 0.05)
weighted <- function(y, ...) n_hits(voomWithQualityWeights(y, design, span = 0.5, ...))
record("smchd1 genes", nrow(y))
record("smchd1 voom", n_hits(voom(y, design, span = 0.5)))
record("smchd1 voom + sample weights", weighted(y, method = "genebygene"))
record("smchd1 voom + group weights", weighted(y, method = "genebygene", var.group = c(1, 0, 0, 0, 0, 0, 2)))
record("smchd1 voom, sample removed", n_hits(voom(y[, 2:6], design[2:6, ], span = 0.5)))
record("smchd1 reml", weighted(y, method = "reml", tol = 1e-14, maxiter = 500))  # by default it stops early
record("smchd1 weakest first", weighted(y[order(rowSums(y$counts)), ], method = "genebygene"))
record("smchd1 strongest first", weighted(y[order(-rowSums(y$counts)), ], method = "genebygene"))

write.csv(do.call(rbind, rows), "tests/reference/published.csv", row.names = FALSE)
