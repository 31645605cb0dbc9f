"""Real datasets: some bundled, the rest downloaded on first use."""

from voomkit.datasets.bundled import airway, human_go, human_symbols, pasilla, pasilla_files

__all__ = ["airway", "human_go", "human_symbols", "pasilla", "pasilla_files"]
