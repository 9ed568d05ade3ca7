"""Benchmarks beside the peers: `make bench [DATA=folder] [BENCH="name ..."]`."""
