"""Servers and data for tests, benchmarks and examples."""
