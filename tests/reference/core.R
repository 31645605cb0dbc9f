# Writes limma's and edgeR's answers, stage by stage, to core/. Run from this folder: Rscript core.R
suppressPackageStartupMessages({
  library(limma)
  library(edgeR)
})
dir.create("core", showWarnings = FALSE)
save <- function(x, name) {
  file <- gzfile(file.path("core", paste0(name, ".tsv.gz")), "w")
  x <- as.data.frame(x)
  x[] <- lapply(x, function(column) if (is.double(column)) sprintf("%.13g", column) else column)
  write.table(x, file, sep = "\t", quote = FALSE, col.names = NA)
  close(file)
}
span_for <- function(genes) min(1, 0.3 + 0.7 * (50 / genes)^(1 / 3))
normalised <- function(counts) calcNormFactors(DGEList(counts))

# Inputs ----------------------------------------------------------------------------------------------------
set.seed(1)
samples <- data.frame(
  subject = rep(paste0("p", 1:6), each = 2), drug = rep(c("no", "yes"), 6),
  geno = c("WT", "WT", "WT", "KO", "WT", "WT", "KO", "KO", "WT", "KO", "KO", "WT"),
  type = rep(c("A", "B", "C"), c(4, 3, 5)), age = round(runif(12, 20, 70), 1),
  row.names = sprintf("s%02d", 1:12)
)
simulate <- function(genes, dispersion, log_mean = rnorm(genes, 4, 2), subject_sd = 0.25) {
  effect <- rnorm(genes, 0, 1.5) * (runif(genes) < 0.15)
  subject <- matrix(rnorm(genes * 6, 0, subject_sd), genes)[, rep(1:6, each = 2)]
  mu <- exp(log_mean + outer(effect, samples$drug == "yes") + subject) %*% diag(runif(12, 0.4, 2))
  matrix(rnbinom(length(mu), mu = mu, size = 1 / dispersion), genes,
    dimnames = list(sprintf("g%04d", seq_len(genes)), rownames(samples))
  )
}
counts <- simulate(300, c(rep(2, 5), 0.05 * 8 / rchisq(295, 8)))
counts[, 3] <- rpois(300, counts[, 3] * exp(rnorm(300, 0, 0.5))) # a noisy sample
counts[299:300, ] <- 0
silenced <- simulate(1000, 0.05 * 8 / rchisq(1000, 8), rnorm(1000, 4.5, 1.5))
silenced[1:150, samples$type == "C"] <- 0
silenced[100:200, samples$type == "A"] <- 0
sparse <- matrix(rbinom(1200, 1, 0.15) * rpois(1200, 30) + rep(c(5, 0), c(8, 92)), 100, dimnames = dimnames(counts[1:100, ]))
save(samples, "samples")
save(counts, "counts")
save(silenced, "silenced")
save(sparse, "sparse")

# Filtering and normalisation -------------------------------------------------------------------------------
dge <- normalised(counts)
save(data.frame(
  group = filterByExpr(counts, group = samples$type),
  design = filterByExpr(counts, model.matrix(~ age + drug, samples)),
  one_group = filterByExpr(counts, group = rep(1, 12)),
  odd = filterByExpr(counts[, 1:7], group = samples$type[1:7]),
  normalised = filterByExpr(dge, group = samples$type, min.count = 30)
), "filter")
save(cbind(
  sapply(c("TMM", "upperquartile", "RLE"), function(method) calcNormFactors(counts, method = method)),
  sparse = calcNormFactors(sparse)
), "factors")
few <- 1:40
save(cpm(dge)[few, ], "cpm")
save(cpm(dge, log = TRUE)[few, ], "cpm_log")
save(rpkm(dge, 500 + 1:300, log = TRUE)[few, ], "rpkm_log")
for (method in c("quantile", "cyclicloess")) {
  save(voom(dge, model.matrix(~drug, samples), normalize.method = method)$E[few, ], method)
}
for (selection in c("pairwise", "common")) {
  map <- plotMDS(cpm(dge, log = TRUE), top = 50, gene.selection = selection, plot = FALSE)
  save(cbind(x = map$x, y = map$y, explained = map$var.explained), paste0("mds_", selection))
}

# LOWESS and multiple testing -------------------------------------------------------------------------------
x <- sort(round(c(rexp(290), rep(0.5, 60)), 2))
y <- round(sin(2 * x) + rt(350, 2) / 5, 4)
save(cbind(x, y, sapply(c(narrow = 0.02, tenth = 0.1, half = 0.5, all = 1), function(f) lowess(x, y, f)$y)), "lowess")
p <- c(round(runif(40)^3, 3), NA, 0, 1)
save(cbind(p, sapply(c("BH", "BY", "holm", "bonferroni"), p.adjust, p = p), pi0 = qvalue::pi0est(p, 0.5)$pi0), "adjust")

# Linear models ---------------------------------------------------------------------------------------------
tested <- function(fit, coef, ...) {
  fit <- eBayes(fit, ...)
  table <- topTable(fit, coef, number = Inf, sort.by = "none", confint = TRUE)
  names(table) <- c("log_fc", "ci_low", "ci_high", "ave_expr", "t", "p_value", "adj_p_value", "b")
  cbind(table, sigma = fit$sigma, df = fit$df.residual, df_prior = fit$df.prior, s2_prior = fit$s2.prior, s2_post = fit$s2.post)
}
# An exact contrast is one that has been made a coefficient.
voom_case <- function(name, formula, contrast, dge) {
  design <- model.matrix(formula, samples)
  v <- voom(dge, design, span = span_for(sum(rowSums(dge$counts) > 0)))
  save(v$weights[1:min(40, nrow(v)), ], paste0(name, "_weights"))
  save(tested(lmFit(v, contrastAsCoef(design, contrast)$design), 1), name)
  v
}
v <- voom_case("paired", ~ subject + drug, c(rep(0, 6), 1), dge)
save(v$E[few, ], "log_cpm")
invisible(voom_case("factorial", ~ geno * drug, c(0, 0, 1, 0.5), dge))
invisible(voom_case("covariate", ~ drug + age, c(0, 0, 1), dge))
invisible(voom_case("few_genes", ~drug, c(0, 1), normalised(counts[11:18, ])))
v <- voom_case("no_intercept", ~ 0 + type + drug, c(1, -0.5, -0.5, 0), dge)
fit <- lmFit(v)
save(cbind(fit$coefficients, fitted(fit))[few, ], "coefficients")
save(tested(contrasts.fit(fit, c(1, -0.5, -0.5, 0)), 1), "inexact_t")
both <- cbind(c(-1, 1, 0, 0), c(-1, 0, 1, 0))
moderated <- eBayes(fit)
rss <- function(design) with(lmFit(v, design), sigma^2 * df.residual)
save(data.frame(
  topTable(eBayes(contrasts.fit(fit, both)), number = Inf, sort.by = "none")[c("F", "P.Value")],
  exact = (rss(model.matrix(~drug, samples)) - rss(v$design)) / 2 / moderated$s2.post
), "f_test")
save(topTreat(treat(fit, lfc = 0.5), 4, number = Inf, sort.by = "none"), "treat")

# Log values: trend, robustness, missing values, infinite prior df ------------------------------------------
design <- model.matrix(~ type + drug, samples)
logs <- round(cpm(dge, log = TRUE)[1:298, ], 4)
gaps <- logs
gaps[sample(length(gaps), 250)] <- NA
gaps[7, samples$drug == "yes"] <- NA # cannot be tested
gaps[8, samples$type == "B"] <- NA # loses another coefficient
gaps[9, -(1:2)] <- NA # no residual df
level <- round(matrix(rnorm(1200), 100, dimnames = dimnames(logs[1:100, ])), 4)
level <- round(level / lmFit(level, design)$sigma * runif(100, 0.8, 1.2) + 1:100 / 10, 4)
spiked <- level * c(6, rep(1, 99))
inputs <- list(logs = logs, gaps = gaps, level = level, spiked = spiked, short = logs[11:30, ])
for (name in names(inputs)) {
  save(inputs[[name]], name)
  fit <- suppressWarnings(lmFit(inputs[[name]], design))
  for (trend in c(FALSE, TRUE)) {
    for (robust in c(FALSE, TRUE)) {
      table <- tested(fit, 4, trend = trend, robust = robust)[c("log_fc", "t", "p_value", "b", "df", "df_prior", "s2_prior")]
      save(table, paste0(name, if (trend) "_trend", if (robust) "_robust", "_table"))
    }
  }
}

# Sample weights --------------------------------------------------------------------------------------------
dge <- normalised(counts[1:298, ])
span <- span_for(298)
v <- voom(dge, design, span = span)
reml <- function(object, ...) arrayWeights(object, design, method = "reml", tol = 1e-14, maxiter = 500, ...)
quality <- function(...) voomWithQualityWeights(dge, design, span = span, ...)
twice <- function(prior) {
  first <- reml(v, prior.n = prior)
  reml(voom(dge, design, span = span, weights = first), prior.n = prior)
}
save(cbind(
  reml = reml(v, prior.n = 10), reml_default = reml(v, prior.n = 0.3 * 298), reml_logs = reml(logs, prior.n = 10),
  reml_group = reml(v, prior.n = 10, var.group = samples$type),
  reml_design = reml(v, prior.n = 10, var.design = model.matrix(~age, samples)),
  gene = arrayWeights(v, design, method = "genebygene"),
  gene_group = arrayWeights(v, design, method = "genebygene", var.group = samples$type),
  gene_gaps = arrayWeights(gaps[-(7:9), ], design, method = "genebygene"),
  quality_gene = quality()$targets$sample.weights, quality_reml = twice(0.3 * 298)
), "sample_weights")
save(tested(lmFit(quality(), design), 4), "quality_table")

# Random blocks ---------------------------------------------------------------------------------------------
design <- model.matrix(~drug, samples)
consensus <- function(object, block) suppressWarnings(duplicateCorrelation(object, design, block = block)$consensus)
v <- voom(dge, design, span = span)
first <- consensus(v, samples$subject)
save(c(
  paired = first, uneven = consensus(v, samples$type), logs = consensus(logs, samples$subject),
  gaps = consensus(gaps, samples$subject),
  twice = consensus(voom(dge, design, span = span, block = samples$subject, correlation = first), samples$subject)
), "correlation")
v <- voom(dge, design, span = span, block = samples$type, correlation = 0.3)
save(tested(lmFit(v, design, block = samples$type, correlation = 0.3), 2), "block_table")
save(tested(lmFit(gaps[-(7:9), ], design, block = samples$type, correlation = 0.3), 2), "block_gaps_table")

# Structural zeros ------------------------------------------------------------------------------------------
dge <- normalised(silenced[rowSums(silenced) > 0, ])
formulas <- list(groups = ~type, additive = ~ type + drug + age)
for (name in names(formulas)) {
  fit <- voomLmFit(dge, model.matrix(formulas[[name]], samples), span = span_for(nrow(dge)))
  save(tested(fit, 2)[c("t", "df", "ave_expr")], paste0("zeros_", name))
}
