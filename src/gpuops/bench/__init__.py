"""Disaggregated TensorRT-LLM benchmarks, from upstream's config.yaml."""
