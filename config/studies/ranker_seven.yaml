# Huang's first case study on the seven subsets that the authors published whole. It downloads them
# from ZeruiW/s2search (Apache-2.0); the records are Semantic Scholar's.
seed: 0
studies:
  ranker_seven:
    kind: ranking
    explain_rows: all
    methods: [ale, shapley, anchor, kernel_shap]
    queries:
      cs.AR: Hardware
      cs.ET: information processing
      cs.FL: automata theory
      cs.MS: Mathematical Software
      cs.OH: computer
      cs.PF: Performance
      cs.SC: Symbolic Computation
    data:
      cs.AR:
        url: https://raw.githubusercontent.com/ZeruiW/s2search/cb0539b9594d7afe12e64c0b4ada4fb29c793060/pipelining/exp-csar/csar.data
        sha256: 7727a761d126b4c84a842b53906eaa3f57c2aea36d66ec1c33cd2b588f3df704
      cs.ET:
        url: https://raw.githubusercontent.com/ZeruiW/s2search/cb0539b9594d7afe12e64c0b4ada4fb29c793060/pipelining/exp-cset/cset.data
        sha256: 4ddcf0cfd32262dd5c02446df60a1ceb56c56e0df1d66bfcfa230ca3a70be59c
      cs.FL:
        url: https://raw.githubusercontent.com/ZeruiW/s2search/cb0539b9594d7afe12e64c0b4ada4fb29c793060/pipelining/exp-csfl/csfl.data
        sha256: aa2985c18428b13d9fd984fc2b6bdd616ee6d10eb131f8068ca44a505ea9ae28
      cs.MS:
        url: https://raw.githubusercontent.com/ZeruiW/s2search/cb0539b9594d7afe12e64c0b4ada4fb29c793060/pipelining/exp-csms/csms.data
        sha256: 3e399bdbdccf930ed91af6f5573dd58634af262084a8b8384addd4071fbc86a7
      cs.OH:
        url: https://raw.githubusercontent.com/ZeruiW/s2search/cb0539b9594d7afe12e64c0b4ada4fb29c793060/pipelining/exp-csoh/csoh.data
        sha256: 8b8b6e51841f7cd6a940ee33a144c75bc75978e587c9ea0747c6d71427e45f3f
      cs.PF:
        url: https://raw.githubusercontent.com/ZeruiW/s2search/cb0539b9594d7afe12e64c0b4ada4fb29c793060/pipelining/exp-cspf/cspf.data
        sha256: 69dfb54b70885d112938d3896bc2f0b2a445bed4a53e53ee431f63ea53b399e1
      cs.SC:
        url: https://raw.githubusercontent.com/ZeruiW/s2search/cb0539b9594d7afe12e64c0b4ada4fb29c793060/pipelining/exp-cssc/cssc.data
        sha256: ef0ee9db845dec44ad7ebf3b529e65054add68a328cd4b51e5e7e8b9077725c8
