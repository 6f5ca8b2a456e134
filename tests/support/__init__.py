"""What the tests and the benchmark share: builders of inputs, and readers of results."""
