"""The choices in annotating a structure."""

from dataclasses import dataclass
from numbers import Real

from sklearn_ssp.errors import InputError

MIN_PLDDT = 70  # AlphaFold's own line between low and confident.


@dataclass(frozen=True)
class Options:
    """As `annotate_structure` describes them."""

    disorder: bool = False
    min_plddt: float = MIN_PLDDT
    predicted: bool = False

    def __post_init__(self) -> None:
        cutoff = self.min_plddt
        # A fraction is meant on the other scale, and here would mask nothing.
        if not (isinstance(cutoff, Real) and (cutoff == 0 or 1 < cutoff <= 100)):
            raise InputError(
                "the least pLDDT is on the scale that ends at 100, whichever the file uses: "
                f"give a number such as {MIN_PLDDT}, or 0 to mask nothing, not {cutoff!r:.40}"
            )


DEFAULTS = Options()
