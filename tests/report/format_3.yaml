# Every key that format version 3 added. Later releases must open this file as it is: never edit it.
format_version: 3
written_in: elsewhere
out: results
analyses:
- name: In words
  counts:
  - cells.h5ad
  compare:
  - 'treatment: drug vs vehicle'
  - age
  adjust:
  - prep day
  subject: mouse
  subset:
  - tissue!=blood
  by: cell type
  sum_by:
  - mouse
  - cell type
  min_cells: 25
  recentre: false
  control_genes:
  - ERCC-*
  gene_sets:
  - ./terms.gaf
  min_set_size: 5
  max_set_size: 300
  show_columns:
  - sex
  patterns: 6
  compare_with: deseq2.csv
  figures:
  - tiff
  width_mm: 89
  height_mm: 60.5
  font_size: 7
  colors:
  - vehicle=grey
  - drug=#d55e00
  order:
  - vehicle
  - drug
  x_limits:
  - -4
  - 4
  y_limits:
  - 0
  - 30
  volcano_lfc: 1
  shrunk: true
- name: Words and what they meant
  counts:
  - counts.tsv
  compare:
  - T2D vs NGT
  subject: patient
  control_genes:
  - ./housekeeping.txt
  design: ~ group
  contrasts:
    T2D vs NGT: group[T2D] - group[NGT]
  block: patient
  translation: crc-4bdbb3b8
