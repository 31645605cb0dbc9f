"""Results in, Altair charts out. Nothing here displays, saves or sets a global."""

from voomkit.plots.results import gene_counts, md, p_value_histogram, volcano, voom_trend
from voomkit.plots.theme import above, beside, overlay, rule, themed
