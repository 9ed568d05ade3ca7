# Huang's first case study: 38 computer-science subsets of arXiv, each with the authors' query.
# Put Kaggle's arXiv snapshot (Cornell-University/arxiv) in the folder that you run from.
# The ranker is trained by the workflow, and is not s2search. docs/ranking.md shows how to use that.
seed: 0
studies:
  ranker:
    kind: ranking
    data: arxiv-metadata-oai-snapshot.json
    explain_rows: all
    methods: [ale, shapley, anchor, kernel_shap]
    queries:
      cs.AI: Machine Learning
      cs.AR: Hardware
      cs.CC: Computational Complexity
      cs.CE: Computational Engineering
      cs.CG: Geometry
      cs.CL: natural-language
      cs.CR: Security
      cs.CV: Computer Vision
      cs.CY: information technology
      cs.DB: data processing
      cs.DC: distributed algorithm
      cs.DL: Information
      cs.DM: graph theory
      cs.DS: Algorithms
      cs.ET: information processing
      cs.FL: automata theory
      cs.GR: Graphics
      cs.GT: Game Theory
      cs.HC: Human Interaction
      cs.IR: Information Retrieval
      cs.IT: Information Theory
      cs.LG: Machine Learning
      cs.LO: Logic
      cs.MA: Multiagent Systems
      cs.MM: Multimedia
      cs.MS: Mathematical Software
      cs.NA: Numerical Analysis
      cs.NE: neural networks
      cs.NI: communication networks
      cs.OH: computer
      cs.PF: Performance
      cs.PL: Programming Languages
      cs.RO: Robotics
      cs.SC: Symbolic Computation
      cs.SD: Sound
      cs.SE: Software Engineering
      cs.SI: Social Networks
      cs.SY: Systems and Control
