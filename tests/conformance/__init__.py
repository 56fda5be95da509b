"""Runs GCC's OpenACC test suite under libgomp and under acc-rs, and compares the two."""
