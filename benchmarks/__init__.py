"""Side-by-side measurements. They print ratios from one run, and are no part of the tests."""
