# What runs when no other config is given. README.md in this folder lists every setting.
seed: 0
studies:
  breast_cancer:
    kind: table
    data: {example: breast_cancer}
    target: target
    methods: [drop_mean, permutation, tree_shap, hfd, kernel_shap, ale, anchor, lime, random]
