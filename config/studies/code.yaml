# Huang's second case study: XLNet on two Java corpora, explained by comment, code and import.
# It wants a GPU. On a CPU, try `model: google/bert_uncased_L-2_H-128_A-2`.
seed: 0
studies:
  code:
    kind: text
    # For a local copy, write its folder instead: `owasp: BenchmarkJava/`
    data:
      juliet:
        git: https://github.com/garrett-partenza-us/Juliet-Java-TestSuite-1.3
        commit: d477aa657240f6774eaeec49e96c220af2af2a6e
      owasp:
        git: https://github.com/OWASP-Benchmark/BenchmarkJava
        commit: 79b9bd6177e07991a9c11dc19e457c840e229931
    juliet_cwes: [15, 23, 36, 78, 80, 81, 83, 89, 500, 566, 601, 643, 690, 789]
    keep_leaks: false  # true keeps what the paper kept
    model: xlnet/xlnet-base-cased
    explain_rows: all
    toward: label  # as in the paper
    methods: [preddiff, mean_centroid_preddiff, shapley, kernel_shap]
