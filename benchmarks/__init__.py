"""Speed, memory and size, side by side with KenLM: `python -m benchmarks --help`."""
