"""Normalisation for studies in which many genes change in one direction."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recentring:
    """`status` is "off", "negligible", "applied", "no peak" or "control genes".

    `shift` is the largest amount by which a contrast's log2 fold changes moved.
    """

    status: str
    shift: float = 0

    @property
    def sentence(self) -> str:
        """What a reader should be told, if anything."""
        return {
            "applied": "More genes changed in one direction than in the other, which biases the usual "
            "normalisation. It was corrected so that the commonest fold change is zero, which moved log2 fold "
            f"changes by up to {self.shift:.2f}.",
            "no peak": "Most genes change, so no normalisation that is based on the genes alone can be trusted.",
            "control genes": "The samples were normalised by the control genes alone.",
        }.get(self.status, "")
