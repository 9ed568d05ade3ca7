# The inputs that depend on the study.


def by_content(paths):
    """The user's files count by their content, which is in the job's receipt, and not by date."""
    return [ancient(str(path)) for path in paths]


def data_files(wildcards):
    return by_content(plan.data_files(wildcards.study))


def fetched_data(wildcards):
    # Snakemake reads each input anew for the checksum of each output, and a snapshot is large.
    return [
        path for path in plan.data_files(wildcards.study) if path.startswith("results/_sources/")
    ]


def model_files(wildcards):
    return by_content(study(wildcards).model_files)


def shard_data(wildcards):
    if study(wildcards).kind == "ranking":
        return "results/{study}/work/subsets/{shard}.jsonl"
    return "results/{study}/work/data.pkl"


def fitted(wildcards):
    if not work(wildcards).outline.fits:
        return []
    is_ranking = study(wildcards).kind == "ranking"
    return rules.train_ranker.output.ranker if is_ranking else "results/{study}/models/{shard}"


def chosen_methods(wildcards):
    return work(wildcards).choices(wildcards.method)


def shared_coalitions(wildcards):
    wanted = any(choice.method.uses_coalitions for choice in chosen_methods(wildcards))
    return rules.coalitions.output if wanted and not work(wildcards).outline.has_one_row else []


def second_models(wildcards):
    wanted = any(choice.method.train_second_model for choice in chosen_methods(wildcards))
    numbers = work(wildcards).numbers(wildcards.shard) if wanted else []
    return expand(rules.augment.output, number=numbers, **wildcards)


def threads_to_explain(wildcards):
    """Anchor takes about as long as all other methods together, so it gets half of the cores."""
    jobs = work(wildcards)
    ways = min(2, len(jobs.labels)) if wildcards.method == "anchor" else len(jobs.labels)
    return plan.share_of_cores(len(jobs.shards) * ways)


def attributions(wildcards):
    """Every method's, for one shard or for all."""
    jobs = work(wildcards)
    if not jobs.labels:
        return "results/{study}/work/data.pkl"
    shards = getattr(wildcards, "shard", jobs.shards)
    return expand(rules.explain.output, study=wildcards.study, method=jobs.labels, shard=shards)


def qualities(wildcards):
    jobs = work(wildcards)
    found = expand(rules.train.output.qualities, shard=jobs.shards, study=wildcards.study)
    fits_ranker = jobs.study.kind == "ranking" and jobs.outline.fits
    return found + [rules.train_ranker.output.qualities] * fits_ranker


def judged(pattern, *evidence):
    return lambda w: expand(pattern, study=w.study, shard=work(w).judged(*evidence))


def asked(wildcards):
    jobs = work(wildcards)
    shards, metrics = jobs.judged(Requires.ROWS), list(jobs.chosen.asking)
    return expand(rules.measure.output, study=wildcards.study, metric=metrics, shard=shards)


def by_subgroup(wildcards):
    shards = work(wildcards).shards if getattr(study(wildcards), "subgroups", None) else []
    return expand(rules.subgroups.output, study=wildcards.study, shard=shards)


def for_further_rows(wildcards):
    """The settings of a job that runs the methods again."""
    options = ExplainOptions.of(study(wildcards)), JudgeOptions.of(study(wildcards))
    return list(work(wildcards).chosen.methods.values()), options


def retrained(pattern, evidence):
    return lambda w: [
        pattern.format(study=w.study, shard=shard, number=number)
        for shard, number in work(w).retrained(evidence)
    ]


def tabulated(wildcards):
    if wildcards.table == "reference":
        return retrained(rules.drop_column.output[0], Requires.REFERENCE)(wildcards)
    return attributions(wildcards)


def reasons(wildcards):
    return rules.reasons.output.facts if work(wildcards).has_reasons else []


def tables(wildcards):
    return expand(rules.tabulate.output, study=wildcards.study, table=work(wildcards).tables)


def final_outputs(wildcards):
    chosen = workflow.dag_settings
    plan.is_whole = not (chosen.until or chosen.omit_from or chosen.allowed_rules or chosen.batch)
    pages = expand(rules.report.output.page, study=plan.studies)
    return [*rules.index.output, *pages, *expand(rules.evaluate.output, study=plan.studies)]
