# Every key of format version 1. Later releases must open this file as it is: never edit it.
format_version: 1
written_in: elsewhere
out: results
analyses:
- name: Own files
  title: Every option
  counts:
  - counts.tsv
  samples: samples.csv
  design: ~ batch + group
  contrasts:
    Drug: group[b] - group[a]
    Either:
    - group[b] - group[a]
    - group[c] - group[a]
  fdr: 0.1
  exclude:
  - '007'
  annotation: genes.tsv
  gene_sets: sets.gmt
  tx2gene: tx2gene.tsv
  sum_duplicates: true
  assume_counts: true
  strand: reverse
  decimal: ','
  method: voom
  sample_weights: genebygene
  var_group: batch
  prior_n: 20
  block: patient
  robust: true
  lfc: 0.5
  filter: false
  min_count: 5
  norm: RLE
  normalize: quantile
  span: 0.5
- name: Bundled
  dataset: airway
  gene_sets: human-go
