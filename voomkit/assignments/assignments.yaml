# The assignments, their questions, and the text of a student's notebook. answers.py describes the fields.

assignments:
  first:
    title: A first analysis
    lessons: lesson 1
    dataset: pasilla
    factors: {treatment: [control, drug]}
    faults: [batch, lanes]
    contrasts:
      hits: treatment[drug] - treatment[control]
    points: {reads: 10, fault: 10, culprit: 10, hits: 45, false_hits: 10, fold: 15}
    story: Cultures of fly cells were given a drug, or left as controls. Which genes does the drug change?
    guide: |-
      1. Look first: `plots.mds(data, by="treatment", shape="day")` draws an MDS plot of the samples. Try each column of the sheet.
      2. Fit: `result = vk.analyze(data, "~ treatment", {"drug": "treatment[drug] - treatment[control]"})`.
         If it stops, read its message. If it does not, read `vk.findings(result)`.
      3. Deal with the fault, and fit again. A batch goes in the formula, as in `"~ day + treatment"`. Lanes are added up, as in
         `data.sum_by("tube")`. Swapped samples are left out, with `data.subset(samples=names_to_keep)`.
      4. `table = result.tables["drug"]` has a row for each gene, with its `log_fc` (log2) and `adj_p_value`.

  diagnosis:
    title: A diagnosis
    lessons: lessons 1 to 5 and 13
    dataset: airway
    factors: {treatment: [control, drug]}
    faults: [swap, batch, lanes]
    contrasts:
      hits: treatment[drug] - treatment[control]
    points: {fault: 15, culprit: 15, harm: 10, hits: 45, log_fc: 15}
    story: >-
      Human cells were given a drug, or left as controls. A colleague does not believe the first results, and
      asks you to find out what went wrong and to rescue the experiment.
    guide: >-
      `plots.mds`, `plots.sample_distances` and `vk.findings` give evidence. `data.subset`, `data.sum_by`,
      `data.replace` and the formula of `vk.analyze` give remedies. Put `?` after a name for its help.

  interaction:
    title: A design with an interaction
    lessons: lessons 1 to 5, 12 and 13
    dataset: airway
    factors: {genotype: [wild, mutant], treatment: [control, drug]}
    faults: [swap, batch, lanes]
    contrasts:
      wild_hits: genotype[wild]:treatment[drug] - genotype[wild]:treatment[control]
      interaction_hits: >-
        (genotype[mutant]:treatment[drug] - genotype[mutant]:treatment[control]) -
        (genotype[wild]:treatment[drug] - genotype[wild]:treatment[control])
    points: {fault: 10, culprit: 10, wild_hits: 25, interaction_hits: 40, interaction_size: 15}
    story: >-
      Wild-type and mutant human cells were each given a drug, or left as controls. Does the mutation change
      how the cells respond?
    guide: >-
      `plots.mds` and `vk.findings` help to find the fault, and `data.subset`, `data.sum_by` or the formula of
      `vk.analyze` to deal with it. In a contrast, `genotype[wild]:treatment[drug]` is one group's mean.

  effects:
    title: How large are the changes?
    lessons: lessons 1 to 5 and 17
    dataset: airway
    factors: {treatment: [control, drug]}
    faults: [none]
    contrasts:
      hits: treatment[drug] - treatment[control]
    points: {hits: 25, shrunk_log_fc: 25, wrong_signs: 25, large_hits: 25}
    story: Human cells were given a drug, or left as controls. How large are the changes, and how sure are they?
    guide: >-
      Fit with the default settings: `result = vk.analyze(data, "~ treatment", {"drug": "treatment[drug] -
      treatment[control]"})`. Its table has the columns `shrunk_log_fc` and `lfsr`, and `vk.treat` takes
      `result.fit`.

  pathways:
    title: What does the list mean?
    lessons: lessons 1 to 5 and 18
    dataset: airway
    factors: {treatment: [control, drug]}
    faults: [none]
    contrasts:
      hits: treatment[drug] - treatment[control]
    points: {hits: 25, background: 15, expected_hits: 25, sets: 35}
    story: Human cells were given a drug, or left as controls. Which of the gene sets in `sets.gmt` respond?
    guide: >-
      Fit with the default settings: `result = vk.analyze(data, "~ treatment", {"drug": "treatment[drug] -
      treatment[control]"})`. `vk.enrich`, `vk.gsea` and `vk.camera` take the file's name, `"sets.gmt"`.

questions:
  reads:
    title: Depth
    kind: number
    text: How many reads does the column S03 hold, in millions? Count every gene, before any filter.
    form: a number, to two decimal places or more

  fault:
    title: The fault
    kind: choice
    text: |-
      Exactly one of these is true of your data. Which?

      - `"swap"`: two samples have each other's labels. Leave them out, or correct the labels.
      - `"batch"`: `day` or `machine` shifts many genes.
      - `"lanes"`: columns that share a `tube`, or a `barcode`, are one library that was sequenced twice.
    form: '"swap", "batch" or "lanes"'
    choices:
      swap: 'Two samples had each other''s labels: on an MDS plot, each lies with the other''s group.'
      batch: 'A batch shifted many genes: on an MDS plot, the samples split by it. It belongs in the formula.'
      lanes: Each library had two columns, which differ only by counting noise. They should be added up.

  culprit:
    title: Where it is
    kind: names
    text: >-
      For a swap, name the two samples. For a batch or lanes, name the one column of the sheet that records
      it.
    form: two samples, as ["S01", "S02"], or one column, as "day"

  harm:
    title: What it would cost
    kind: choice
    text: |-
      Suppose that you ignored the fault and fitted `~ treatment` to all twelve columns. What would be
      the main harm to your list of genes? To try it, `separate_libraries=True` gets past any refusal.

      - `"false hits"`: the noise would look too small, so many unchanged genes would be listed.
      - `"missed genes"`: the noise would look too large, so many changed genes would be left out.
    form: '"false hits" or "missed genes"'
    choices:
      false hits: Lanes agree too well, so taking them for replicates gives false hits.
      missed genes: Variation that the model does not know of counts as noise, so genes are missed.

  hits:
    title: The genes that respond
    kind: genes
    text: >-
      Deal with any fault, and list the genes that the drug changes, up or down and by any amount, at a false
      discovery rate of 5%.
    form: gene ids, such as table.index[table["adj_p_value"] < 0.05]

  false_hits:
    title: How many are wrong
    kind: number
    text: About how many of the genes in your list should you expect to be false, at most?
    form: a number of genes

  fold:
    title: One gene's change
    kind: number
    text: >-
      What is the fold change of the gene `{gene}`, drug over control? A doubling is 2, and a
      halving is 0.5.
    form: a ratio, not a log

  log_fc:
    title: One gene's change
    kind: number
    text: With the fault dealt with, what is the log2 fold change of `{gene}`, drug over control?
    form: a number, negative for a fall

  wild_hits:
    title: The response of the wild type
    kind: genes
    text: >-
      Deal with the fault, and list the genes that the drug changes **in wild-type cells**, by any amount, at
      a false discovery rate of 5%.
    form: gene ids, such as table.index[table["adj_p_value"] < 0.05]

  interaction_hits:
    title: Where the mutant responds differently
    kind: genes
    text: >-
      List the genes whose response to the drug differs between mutant and wild-type cells, by any amount, at
      a false discovery rate of 5%.
    form: gene ids, such as table.index[table["adj_p_value"] < 0.05]

  interaction_size:
    title: One gene's two responses
    kind: number
    text: For `{gene}`, what is the drug's log2 fold change in the mutant, minus that in the wild type?
    form: a number, which may be negative

  shrunk_log_fc:
    title: The size to expect next time
    kind: number
    text: >-
      If the experiment were repeated, what log2 fold change, drug over control, should you expect for
      `{gene}`?
    form: a number, negative for a fall
    reminder: A large estimate from a noisy gene is partly luck, so expect the shrunken one.

  wrong_signs:
    title: How many signs are wrong
    kind: number
    text: >-
      Take the genes whose local false sign rate is below 0.2. For about how many of them should you expect
      the reported direction to be wrong? A gene that does not change at all counts as wrong.
    form: a number of genes
    reminder: Each gene's lfsr is its own chance of a wrong sign, so add them up.

  large_hits:
    title: More than twofold
    kind: number
    text: >-
      For how many genes is there evidence, at a false discovery rate of 5%, that the true change is more than
      twofold, up or down?
    form: a number of genes
    reminder: A hit whose estimate is over twofold may truly change by less. TREAT tests the threshold.

  background:
    title: The background
    kind: number
    text: >-
      How many genes belong in the background when you test your list for over-representation? These few sets
      are not a whole catalogue, so a gene need not be in any of them to count.
    form: a number of genes
    reminder: Only the genes that were tested could have been hits.

  expected_hits:
    title: What chance would give
    kind: number
    text: >-
      If the set `{code}_set01` had nothing to do with the drug, how many of its genes would you expect in
      your list? Use the right background, for the set too.
    form: a number, to one decimal place or more
    reminder: Multiply the set's tested genes by the fraction of all tested genes that are hits.

  sets:
    title: The sets that respond
    kind: sets
    text: >-
      List the sets whose genes respond to the drug more than the other genes do, at a false discovery rate of
      5%.
    form: names of sets, such as sets.index[sets["adj_p_value"] < 0.05]
    reminder: GSEA and CAMERA compare a set with the other genes. FRY asks only whether it changes at all.

notebook:
  # The name is indented, so that Markdown shows it as plain text.
  introduction: |-
    # {assignment.title}

        For {name}

    {assignment.story} You need {assignment.lessons} of the course.

    The counts are yours alone. They were drawn from the abundance and noise of real genes, with known changes planted in
    some. The sample sheet also has four columns that the sequencing centre added without explanation: `day`, `machine`,
    `tube` and `barcode`. {fault}

    Replace each `...` with your answer and run its cell; add as many cells as you like. `answer` records what you give it,
    and does not say whether it is right. A list of genes is marked by how many of the planted changes it finds and how many
    of its genes are false. Any sound analysis gets full marks.
  one_fault: The data have **one fault**, which may involve one of them.
  no_fault: None of them matters.
  start: |-
    import voomkit as vk
    from voomkit import plots
    from voomkit.assignments.answers import Answers
    from voomkit.course import setup

    setup()
    data = vk.read_counts("counts.tsv", samples="samples.csv")
    answer = Answers(data)
    print(data)
    data.samples
  end: |-
    ## Hand in

    Run every cell, check that each answer says *Recorded*, and **save**. Then hand in this notebook with its output, or the
    file `answers.json` that is now beside it. Either may be renamed. Only recorded answers are marked.
