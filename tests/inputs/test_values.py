"""What counts cannot be, the guesses about other units, and the route for log values."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import voomkit as vk

REFERENCE = Path(__file__).parents[1] / "reference" / "reading"


@pytest.fixture(scope="module")
def pasilla():
    return vk.datasets.pasilla().counts.iloc[::2]


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (np.nan, "is blank"),
        ("NA", "is 'NA'"),
        ("12 reads", "is '12 reads', which is not a number"),
        (np.inf, "is 'inf', which is not a number"),
        (-3, "is -3, but a count cannot be negative"),
        (1e300, "is 1e\\+300, too large"),
    ],
)
def test_a_bad_cell_is_named(cell, message, counts, load):
    counts = counts.astype(object)
    counts.loc["g4", "c"] = cell
    with pytest.raises(vk.InputError, match=f"Gene 'g4' in sample 'c' {message}"):
        load(counts, assume_counts=True)


def test_empty_sample(counts, load):
    with pytest.raises(vk.InputError, match="every count is 0 in 'c'"):
        load(counts.assign(c=0))


def test_repeated_ids(counts, load):
    repeated = counts.rename(index={"g5": "g1"})
    with pytest.raises(vk.InputError, match="'g1' appears more than once.*sum_duplicates.*Excel"):
        load(repeated)
    data = load(repeated.assign(symbol="x"), sum_duplicates=True)
    assert list(data.counts.loc["g1"]) == list(counts.loc["g1"] + counts.loc["g5"])
    assert data.genes.index.equals(data.counts.index)


def test_genes_that_excel_made_one_date_are_never_summed(counts, load):
    with pytest.raises(vk.InputError, match="'1-Mar' appears more than once and is a date"):
        load(counts.rename(index={"g1": "1-Mar", "g2": "1-Mar"}), sum_duplicates=True)
    assert "look like dates" in load(counts.rename(index={"g1": "2-Sep"})).notes[0]


def test_transposed(counts, sheet, pasilla, load):
    with pytest.raises(vk.InputError, match="is transposed"):
        load(counts.T, sheet)
    for wide in (pasilla[:20].T, pasilla[:100].T.set_axis([f"g{i}" for i in range(100)], axis=1)):
        with pytest.raises(vk.InputError, match="looks transposed"):
            load(wide)


def per_million(values):
    return values / values.sum() * 1e6


def per_kilobase(values):
    return values.div(np.random.default_rng(0).lognormal(0.7, 0.6, len(values)), axis=0)


def with_a_dominant_gene(values):
    values.iloc[0] = np.linspace(0, 3e6, values.shape[1])
    return values


def normalised(counts):
    """DESeq2's median of ratios."""
    logs = np.log(counts[(counts > 0).all(axis=1)])
    return counts / np.exp(logs.sub(logs.mean(axis=1), axis=0).median())


BATCH = np.arange(7) % 2


def without_batch(logs):
    shift = logs.loc[:, BATCH == 1].mean(axis=1) - logs.loc[:, BATCH == 0].mean(axis=1)
    return logs - np.outer(shift, BATCH - 0.5)


def corrected_counts(counts):
    return (2 ** without_batch(np.log2(normalised(counts) + 1)) - 1).clip(lower=0)


NOT_COUNTS = {
    "CPM": (per_million, "TPM, CPM"),
    "rounded CPM": (lambda c: per_million(c).round(), "TPM, CPM"),
    "CPM cut to whole numbers": (lambda c: per_million(c).astype(int), "TPM, CPM"),
    "rounded CPM of small libraries": (lambda c: per_million(c // 20).round(), "TPM, CPM"),
    "filtered CPM": (lambda c: per_million(c)[c.min(axis=1) > 10], "TPM, CPM"),
    "TMM CPM": (lambda c: vk.cpm(vk.norm_lib_sizes(vk.Counts(c))), "TPM, CPM"),
    "TPM": (lambda c: per_million(per_kilobase(c)).round(2), "TPM, CPM"),
    "rounded TPM": (lambda c: per_million(per_kilobase(c)).round(), "TPM, CPM"),
    "FPKM": (lambda c: per_kilobase(per_million(c)), "TPM, CPM"),
    "rounded FPKM": (lambda c: per_kilobase(per_million(c)).round(), "TPM, CPM"),
    "FPKM with uneven totals": (lambda c: with_a_dominant_gene(per_kilobase(per_million(c))), "TPM, CPM"),
    "FPKM of a few genes": (lambda c: per_kilobase(per_million(c))[::40], "FPKM"),
    "rounded normalised counts": (lambda c: normalised(c).round(), "normalised counts that were rounded"),
    "batch-corrected": (lambda c: 2 ** without_batch(np.log2(normalised(c) + 0.5)), "batch-corrected"),
    "batch-corrected, with zeros": (corrected_counts, "batch-corrected"),
    "log of a few genes": (lambda c: np.log2(c + 1)[::100], "log values"),
    "named": (lambda c: c[:50].add_suffix("_TPM"), "TPM, CPM"),
    "log": (lambda c: np.log2(c + 1), "log values"),
    "rounded log": (lambda c: np.log2(c + 1).round(), "log values"),
}


@pytest.mark.parametrize("kind", NOT_COUNTS)
def test_other_units_are_refused_unless_the_user_insists(kind, pasilla, load):
    transform, message = NOT_COUNTS[kind]
    values = transform(pasilla)
    with pytest.raises(vk.InputError, match=f"{message}.*values=.*read_log_expression.*assume_counts=True"):
        load(values)
    assert load(values, assume_counts=True).counts.shape == values.shape


def test_the_refusal_names_the_kind_of_values(pasilla):
    for values, kind in [(per_million(pasilla), "tpm"), (np.log2(pasilla + 1), "log2")]:
        with pytest.raises(vk.InputError, match=f'values="{kind}"'):
            vk.Counts(values)


@pytest.mark.parametrize("digits", [1, 2, 12])
@pytest.mark.parametrize("rows", ["all", "expressed", "few"])
def test_normalised_counts_give_the_raw_counts_back(rows, digits, pasilla):
    counts = {"all": pasilla, "expressed": pasilla[pasilla.min(axis=1) >= 10], "few": pasilla[::20]}[rows]
    data = vk.Counts(normalised(counts).round(digits))
    np.testing.assert_array_equal(data.counts, counts)
    assert "rescaled" in data.notes[0]


def test_a_constant_added_to_normalised_counts_is_taken_off(pasilla):
    np.testing.assert_array_equal(vk.Counts(normalised(pasilla) + 1).counts, pasilla)


def test_rounding_does_not_hide_a_batch_that_was_removed(pasilla):
    sheet = pd.DataFrame({"day": BATCH}, pasilla.columns)
    assert vk.Counts(pasilla, sheet).notes == ()
    with pytest.raises(vk.InputError, match="batch-corrected: the levels of 'day'"):
        vk.Counts(corrected_counts(pasilla).round(), sheet)


def test_values_corrected_for_pictures_are_never_tested(counts):
    counts.attrs["batch_corrected"] = True
    for read in (vk.Counts, vk.read_counts, vk.read_log_expression):
        with pytest.raises(vk.InputError, match="remove_batch_effect"):
            read(counts)


@pytest.mark.parametrize(
    ("files", "column"),
    [
        ("salmon/*/quant.sf", "NumReads"),
        ("kallisto/*/*.tsv", "est_counts"),
        ("rsem/*.results", "expected_count"),
    ],
)
def test_tables_of_real_estimates_pass(files, column, formats):
    columns = [pd.read_csv(path, sep="\t", index_col=0)[column] for path in formats.glob(files)]
    table = pd.concat(columns, axis=1, keys=["a", "b"])
    for values in (table, table[table.max(axis=1) >= 10], table.groupby(np.arange(len(table)) // 4).sum()):
        data = vk.Counts(values)
        np.testing.assert_array_equal(data.counts, values)
        assert data.notes == ()
    expressed = table[table.mean(axis=1) >= 10]
    for part in (expressed[::2], expressed[1::2], expressed[::3], expressed[1::3]):
        np.testing.assert_array_equal(vk.Counts(part).counts, part)


def test_log_cpm_points_to_limma_trend(pasilla, load):
    with pytest.raises(vk.InputError, match="log values.*limma-trend"):
        load(np.log2(per_million(pasilla + 0.5)), assume_counts=True)


def shares(rng, n=3000):
    means = rng.lognormal(0, 2.5, n)
    return means / means.sum()


COUNTS = {
    "tiny": lambda rng: [[1, 2], [3, 4]],
    "tiny and fractional": lambda rng: [[1.5, 2.25], [3.5, 4.75]],
    "faint": lambda rng: rng.poisson(3, (1000, 4)),
    "constant": lambda rng: np.full((200, 4), 5),
    "a million reads": lambda rng: rng.poisson(1e6 * shares(rng), (6, 3000)).T,
    "subsampled to a million": lambda rng: rng.multinomial(10**6, shares(rng), 6).T,
    "with a constant added": lambda rng: rng.poisson(1e6 * shares(rng), (6, 3000)).T + 0.5,
    "UMIs": lambda rng: rng.poisson(5e3 * shares(rng), (40, 3000)).T,
    "seen in every sample": lambda rng: (c := rng.poisson(3e4 * shares(rng), (4, 3000)).T)[c.min(axis=1) > 0],
    "both mates counted": lambda rng: 2 * rng.poisson(1e5 * shares(rng), (6, 3000)).T,
    "a panel": lambda rng: rng.poisson(rng.lognormal(5, 2, (20, 1)) * rng.lognormal(0, 0.5, 400)),
}


@pytest.mark.parametrize("kind", COUNTS)
def test_counts_are_not_refused(kind):
    for seed in range(10):
        values = pd.DataFrame(COUNTS[kind](np.random.default_rng(seed)))
        np.testing.assert_array_equal(vk.Counts(values).counts, values)


@pytest.mark.parametrize("name", ["airway", "pasilla"])
def test_length_scaled_counts_pass(name):
    counts = getattr(vk.datasets, name)().counts
    scaled = counts * np.random.default_rng(0).lognormal(0, 0.1, counts.shape)
    np.testing.assert_array_equal(vk.Counts(scaled).counts, scaled)


@pytest.mark.parametrize("times", [1, 1000])  # the top genes of an atlas are as large as counts
@pytest.mark.parametrize("depth", [1500, 4000])
def test_sums_of_log_normalised_cells_are_refused(depth, times, pasilla, write):
    rng = np.random.default_rng(0)
    share = (pasilla.iloc[:, 0] / pasilla.iloc[:, 0].sum()).to_numpy()
    cells = rng.poisson(rng.lognormal(np.log(depth), 0.4, (4, 40, 1)) * share)
    sums = np.log1p(cells / cells.sum(axis=2, keepdims=True) * 1e4).sum(axis=1).T
    table = pd.DataFrame(np.where(sums > 50, sums * times, sums), pasilla.index, list("abcd"))
    with pytest.raises(vk.InputError, match="sums of log-normalised cells.*assume_counts"):
        vk.Counts(table)
    assert vk.read_counts(write(table.to_csv(), "salmon.merged.gene_counts_length_scaled.csv")).notes == ()


@pytest.mark.parametrize("least", [1, 5, 10])
def test_rounded_fpkm_of_well_expressed_genes_is_refused(least, pasilla):
    fpkm = per_kilobase(per_million(pasilla)).round()
    with pytest.raises(vk.InputError, match="FPKM"):
        vk.Counts(fpkm[fpkm.min(axis=1) >= least])
    # Pure counting noise at the same level, cut off in the same way, is the hardest table to let through.
    counts = pd.DataFrame(np.random.default_rng(0).poisson(fpkm.iloc[:, 0], (12, len(fpkm))).T)
    assert vk.Counts(counts[counts.min(axis=1) >= least]).notes == ()


def test_log_values_give_limma_trend():
    sheet = pd.DataFrame({"sample": [f"S{i}" for i in range(6, 0, -1)], "group": list("bbbaaa")})
    data = vk.read_log_expression(REFERENCE / "log_values.tsv", sheet)
    fit = vk.ebayes(vk.lm_fit(data.values, vk.model_matrix("~ group", data.samples)), trend=True)
    table = vk.top_table(fit, "group[b] - group[a]")
    expected = pd.read_csv(REFERENCE / "limma_trend.tsv", sep="\t")
    np.testing.assert_allclose(table.loc[expected.index, ["log_fc", "t", "p_value"]], expected, rtol=1e-6)


def test_logs_are_taken_only_on_request():
    tpm = pd.DataFrame({"a": [0, 1023], "b": [3, 7]}, ["g1", "g2"])
    assert vk.read_log_expression(tpm, take_log=True).values.to_numpy().tolist() == [[0, 2], [10, 3]]
    as_given = vk.read_log_expression(tpm)
    assert as_given.values.to_numpy().tolist() == [[0, 3], [1023, 7]]
    assert as_given.logged("tpm").logged("tpm").values.to_numpy().tolist() == [[0, 2], [10, 3]]
    with pytest.raises(vk.InputError, match='not logs.*values="tpm"'):
        as_given.logged("log2")
    with pytest.raises(vk.InputError, match="logs already"):
        vk.read_log_expression(np.log2(tpm + 0.5), take_log=True)


def test_missing_log_values_stay_missing(write):
    path = write("gene,a,b,c\ng1,1.5,,2\ng2,NA,-3.25,-Inf\n")
    data = vk.read_log_expression(path)
    np.testing.assert_array_equal(data.values, [[1.5, np.nan, 2], [np.nan, -3.25, -3.25]])
    assert "-Inf" in data.notes[0] and data.notes[1].startswith("2 value(s) are missing")
    with pytest.raises(vk.InputError, match="'low', which is not a number"):
        vk.read_log_expression(write("gene,a,b,c\ng1,1.5,,2\ng2,low,3,4\n"))


def test_fpkm_is_chosen_when_expression_is_asked_for(counts, sheet):
    mixed = pd.concat([counts.add_suffix("_count"), (counts / 7).add_suffix("_FPKM")], axis=1)
    np.testing.assert_array_equal(vk.read_log_expression(mixed, sheet).values, counts / 7)


def test_rows_that_hold_the_same_reads_are_not_summed(counts, load, same):
    again = counts.loc[["g1", "g1", "g8"]]
    for table in (pd.concat([counts, again]), pd.concat([counts, again * 9 // 10]).assign(precursor="p")):
        same(load(table), counts)
        same(load(table, sum_duplicates=True), counts)


def test_exons_are_called_exons(counts, load):
    exons = counts.rename(index={"g1": "g0"}).assign(Start=range(30), End=range(9, 39), Length=10)
    with pytest.raises(vk.InputError, match="rows are exons.*without -f"):
        load(exons)
    assert "Length" not in load(exons, sum_duplicates=True).genes


def test_logs_are_never_summed(counts):
    repeated = counts.rename(index={"g5": "g1"})
    assert len(vk.read_log_expression(repeated, sum_duplicates=True).values) == 29
    with pytest.raises(vk.InputError, match="logs, which cannot be summed"):
        vk.read_log_expression(np.log2(repeated + 1), sum_duplicates=True)


@pytest.mark.parametrize(
    ("unit", "remedy"),
    [(np.log2, 'values="log2"'), (lambda x: x / 7, 'values="tpm"'), (lambda x: x, "write 0")],
)
def test_only_a_gap_in_counts_is_to_be_filled_with_zero(counts, load, unit, remedy):
    table = unit(counts + 1.0)
    table.iloc[3, 2] = np.nan
    with pytest.raises(vk.InputError, match=f"'g3' in sample 'c' is blank.*{remedy}"):
        load(table)


def test_logs_are_not_logged_again():
    logs = np.log2(vk.datasets.pasilla().counts + 1)
    with pytest.raises(vk.InputError, match='logs already.*values="log2"'):
        vk.read_log_expression(logs, take_log=True)


def test_a_code_for_missing_tpm_is_not_taken_for_a_log():
    tpm = pd.DataFrame({"a": [-1, 5023.5], "b": [3.2, 7.1]}, ["g1", "g2"])
    with pytest.raises(vk.InputError, match="is -1, .*missing value"):
        vk.read_log_expression(tpm, take_log=True)
