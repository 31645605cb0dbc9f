# Write data/human from Debian's r-bioc-org.hs.eg.db and r-bioc-go.db. Run from the project's root:
#   Rscript scripts/bundle_human_annotation.R
suppressMessages({library(org.Hs.eg.db); library(GO.db)})
dir.create("data/human", showWarnings = FALSE)
write_gz <- function(lines, path) {
  file <- gzfile(path, "wb", compression = 9)
  writeLines(lines, file)
  close(file)
}

# Where an Ensembl id has several Entrez genes, the lowest id is the established gene and the rest are
# read-throughs and predicted loci.
genes <- merge(toTable(org.Hs.egENSEMBL), toTable(org.Hs.egSYMBOL))
genes <- genes[order(genes$ensembl_id, as.integer(genes$gene_id)), ]
genes <- genes[!duplicated(genes$ensembl_id), ]
write_gz(c("gene_id\tsymbol", paste(genes$ensembl_id, genes$symbol, sep = "\t")), "data/human/symbols.tsv.gz")

# A term holds the genes of its descendants too.
links <- toTable(org.Hs.egGO2ALLEGS)
links <- links[links$Ontology == "BP" & links$gene_id %in% genes$gene_id, ]
sets <- lapply(split(genes$symbol[match(links$gene_id, genes$gene_id)], links$go_id),
               function(symbols) sort(unique(symbols), method = "radix"))
sets <- sets[lengths(sets) >= 10 & lengths(sets) <= 500]
write_gz(paste(Term(GOTERM)[names(sets)], names(sets), vapply(sets, paste, "", collapse = "\t"), sep = "\t"),
         "data/human/go_bp.gmt.gz")
