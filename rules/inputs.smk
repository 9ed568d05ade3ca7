# The inputs that depend on the study.


def source_files(wildcards):
    # The user's files count by their content, which is in the job's key, and not by their date.
    study = study_of(wildcards)
    paths = map(path_of, study.sources)
    return [ancient(str(path)) if path in study.own_files else str(path) for path in paths]


def fetched_files(wildcards):
    # Snakemake reads each input anew for the checksum of each output, and a snapshot is large.
    return [
        str(path_of(source))
        for source in study_of(wildcards).sources
        if not isinstance(source, str)
    ]


def second_models(wildcards):
    study = study_of(wildcards)
    wanted = study.methods[wildcards.label].method.train_second_model
    numbers = study.trained_datasets(wildcards.part) if wanted else []
    return expand(rules.train_second_model.output.model, number=numbers, **wildcards)


def subset_files(study):
    paths = (f"results/{{study}}/work/subsets/{part}.jsonl" for part in study.parts)
    return {f"subset_{number}": path for number, path in enumerate(paths)}


def trained_ranker(wildcards):
    return rules.train_ranker.output.ranker if study_of(wildcards).trains else []


def model_folder(wildcards):
    study = study_of(wildcards)
    if study.model_folder is None:
        return []
    return ancient(str(study.model_folder)) if study.model_files else str(study.model_folder)


def classifier(wildcards):
    fine_tunes = study_of(wildcards).study.fine_tunes
    return "results/{study}/models/{part}" if fine_tunes else model_folder(wildcards)


def made_sources(wildcards):
    """The data and models that rules have made, for their checksums."""
    study = study_of(wildcards)
    made = fetched_files(wildcards)
    if is_kind(wildcards, "text", "image") and not study.model_files:
        made.append(str(study.model_folder))
    if is_kind(wildcards, "text") and study.study.fine_tunes:
        made += expand(rules.fine_tune.output.model, part=study.parts, **wildcards)
    if study.trains:
        ranking = is_kind(wildcards, "ranking")
        made.append(rules.train_ranker.output.ranker if ranking else rules.train.output.models)
    return made


def judged_findings(wildcards):
    return [] if wildcards.label == CHANCE else rules.explain.output.findings


def shard_of_judged(wildcards):
    shard = study_of(wildcards).shard_of(wildcards.shard)
    return expand(rules.explain_images.output.shard, study=wildcards.study, shard=shard)


def shared_coalitions(wildcards):
    wanted = study_of(wildcards).methods[wildcards.label].method.uses_coalitions
    return rules.coalitions.output.coalitions if wanted else []


def all_findings(wildcards):
    study = study_of(wildcards)
    if not study.methods:
        return rules.read_importances.output.findings
    return expand(
        rules.explain.output.findings, label=study.methods, part=study.parts, study=study.name
    )


def all_qualities(wildcards):
    study = study_of(wildcards)
    if is_kind(wildcards, "text"):
        return expand(rules.prepare_classifier.output.qualities, part=study.parts, **wildcards)
    return "results/{study}/work/qualities.zip" if study.trains else []


def all_references(wildcards):
    return [
        rules.drop_column.output.reference.format(study=wildcards.study, part=part, number=number)
        for part, number in study_of(wildcards).reference_datasets
    ]


def all_retrained(wildcards):
    return per_order(rules.drop_cumulative.output.retrained, wildcards, Requires.CURVES)


def all_removals(wildcards):
    if is_kind(wildcards, "image"):
        return per_judged_shard(rules.remove_pixels.output.removals, wildcards, Requires.REMOVALS)
    return per_order(rules.remove_features.output.removals, wildcards, Requires.REMOVALS)


def all_randomised(wildcards):
    if not is_kind(wildcards, "image"):
        return []
    return per_judged_shard(
        rules.randomise_weights.output.randomised, wildcards, Requires.RANDOMISED
    )


def all_shards(wildcards):
    return expand(rules.explain_images.output.shard, shard=study_of(wildcards).shards, **wildcards)


def all_maps(wildcards):
    return rules.collect_images.output.maps if is_kind(wildcards, "image") else []


def per_order(pattern, wildcards, requirement):
    study = study_of(wildcards)
    return expand(pattern, label=study.judged_labels(requirement), part=study.parts, **wildcards)


def per_judged_shard(pattern, wildcards, requirement):
    return expand(pattern, shard=study_of(wildcards).judged_shards(requirement), **wildcards)


def final_outputs(wildcards):
    retrained = [name for name, study in plan.studies.items() if study.reference_datasets]
    images = [name for name, study in plan.studies.items() if study.study.kind == "image"]
    return [
        rules.index.output.page,
        *expand(rules.report.output.page, study=plan.studies),
        *expand(rules.collect.output.table, study=[s for s in plan.studies if s not in images]),
        *expand(rules.collect_images.output.table, study=images),
        *expand(rules.evaluate.output, study=plan.studies),
        *expand(rules.tabulate_reference.output.table, study=retrained),
    ]
