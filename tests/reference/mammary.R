# The mammary study by edgeR, limma and GO.db, for test_mammary.py.
# a folder from `voomkit data --to FOLDER mammary mouse`:
#   Rscript tests/reference/mammary.R
suppressMessages({library(edgeR); library(GO.db)})
path <- function(name) file.path(Sys.getenv("VOOMKIT_DATA"), name)
counts <- read.csv(path("gse60450_counts.csv.gz"), row.names = 1, check.names = FALSE)
group <- factor(read.csv(path("gse60450_targets.csv"), row.names = 1)[colnames(counts), "group"])
y <- DGEList(counts, group = group)
y <- calcNormFactors(y[filterByExpr(y), , keep.lib.sizes = FALSE])
design <- model.matrix(~ 0 + group)
colnames(design) <- levels(group)
contrasts <- makeContrasts(basal = basal.lactate - basal.pregnant, luminal = luminal.lactate - luminal.pregnant,
                           levels = design)
plain <- voomLmFit(y, design, span = 0.5, keep.EList = TRUE)
fit <- eBayes(contrasts.fit(plain, contrasts))
calls <- decideTests(fit)

# With luminal.virgin as the baseline, the F-test is of two coefficients.
stages <- model.matrix(~ relevel(group, "luminal.virgin"))
f <- topTable(eBayes(voomLmFit(y, stages, span = 0.5)), grep("luminal.(lact|preg)", colnames(stages)), Inf)

lines <- strsplit(readLines(path("mouse.reactome.gmt")), "\t")
reactome <- setNames(lapply(lines, `[`, -(1:2)), sapply(lines, `[`, 1))
direct <- read.delim(path("GO_annotations-10090-unprop-entrez-all.tsv"), quote = "", colClasses = "character")
direct <- direct[direct$go_domain == "biological_process", ]
merged <- as.list(GOSYNONYM)
current <- sapply(direct$go_id, function(id) if (is.null(merged[[id]])) id else GOID(merged[[id]]))
ancestors <- as.list(GOBPANCESTOR)
above <- lapply(current, function(id) if (!is.null(ancestors[[id]])) c(id, ancestors[[id]]))
go <- split(rep(strsplit(direct$genes, "|", fixed = TRUE), lengths(above)), unlist(above))
go <- lapply(go, function(members) unique(unlist(members)))
go <- go[lengths(go) >= 10 & lengths(go) <= 500]
names(go) <- Term(GOTERM)[names(go)]
sets <- ids2indices(c(go, reactome), rownames(y))

v <- plain$EList
luminal <- contrasts[, "luminal"]
ranked <- camera(v, sets, design, luminal)
estimated <- camera(v, sets, design, luminal, inter.gene.cor = NA)
changed <- fry(v, sets, design, luminal)
cholesterol <- grep("^[0-9]+_Cholesterol_biosynthesis$", names(sets), value = TRUE)

figures <- c(
  "Genes tested" = nrow(y),
  "Prior df" = fit$df.prior,
  "Basal: up" = sum(calls[, "basal"] > 0),
  "Basal: down" = sum(calls[, "basal"] < 0),
  "Luminal: up" = sum(calls[, "luminal"] > 0),
  "Luminal: down" = sum(calls[, "luminal"] < 0),
  "Hits in both" = sum(calls[, "basal"] & calls[, "luminal"]),
  "Luminal: beyond twofold" = sum(decideTests(treat(fit, lfc = 1))[, "luminal"] != 0),
  "Luminal: F-test of the stages" = sum(f$adj.P.Val < 0.05),
  "Csn1s2b: log2 fold change" = fit$coefficients["12992", "luminal"],
  "Csn1s2b: t" = fit$t["12992", "luminal"],
  "Sets tested" = length(sets),
  "Sets that change" = sum(changed$FDR < 0.05),
  "Sets that change more than other genes" = sum(estimated$FDR < 0.05),
  "Cholesterol biosynthesis: rank" = match(cholesterol, rownames(ranked)),
  "Cholesterol biosynthesis: -log10 p, ranking" = -log10(ranked[cholesterol, "PValue"]),
  "Cholesterol biosynthesis: -log10 p, FRY" = -log10(changed[cholesterol, "PValue"]),
  "Cholesterol biosynthesis: -log10 p, CAMERA" = -log10(estimated[cholesterol, "PValue"])
)
write.csv(data.frame(figure = names(figures), value = signif(figures, 7)), "tests/reference/mammary.csv", row.names = FALSE)
