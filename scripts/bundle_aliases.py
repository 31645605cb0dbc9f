"""Write data/human/aliases.tsv.gz from Debian's r-bioc-org.hs.eg.db. Run from the project's root:

python scripts/bundle_aliases.py /usr/lib/R/site-library/org.Hs.eg.db/extdata/org.Hs.eg.sqlite
"""

import sqlite3
import sys

import pandas as pd

MOST_CITED = 3000  # the aliases of all genes would add a megabyte to every report

database = sqlite3.connect(sys.argv[1])
genes = pd.read_sql("SELECT _id, symbol FROM gene_info", database, index_col="_id")["symbol"]
cited = pd.read_sql(
    f"SELECT _id FROM pubmed GROUP BY _id ORDER BY COUNT(*) DESC, _id LIMIT {MOST_CITED}", database
)
mitochondrial = pd.read_sql("SELECT _id FROM chromosomes WHERE chromosome = 'MT'", database)["_id"]
names = pd.read_sql("SELECT _id, alias_symbol AS name FROM alias", database)

# Entrez Gene has MTCO1 for the official symbol MT-CO1.
official = names[names["_id"].isin(mitochondrial) & names["name"].str.startswith("MT")]
names = pd.concat([names, official.assign(name="MT-" + official["name"].str[2:])])
names = names[names["_id"].isin([*cited["_id"], *mitochondrial])]

# The search ignores case, and splits a list at spaces and punctuation.
names = names.assign(key=names["name"].str.upper()).drop_duplicates(["_id", "key"])
is_clear = ~names["key"].isin(genes.str.upper()) & ~names["key"].duplicated(keep=False)
names = names[is_clear & names["name"].str.fullmatch(r"[A-Za-z][\w.-]+|\d[\w.-]*[A-Za-z][\w.-]*")]
table = names.groupby(names["_id"].map(genes).rename("symbol"))["name"].agg(" ".join).rename("aliases")
table.to_csv(
    "data/human/aliases.tsv.gz", sep="\t", lineterminator="\n", compression={"method": "gzip", "mtime": 0}
)
