"""Throwaway clusters for the tests, the demo and the benchmarks. Not part of the product."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = ROOT / ".lab"
