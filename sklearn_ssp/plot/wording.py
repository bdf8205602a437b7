"""What the pictures say of a chain's parts, in its own residue numbers."""

from sklearn_ssp.annotation import Annotation
from sklearn_ssp.barrels import strand_names
from sklearn_ssp.plot.shapes import direction_name
from sklearn_ssp.segments import ladder_name
from sklearn_ssp.topology import Ladder, Pair


class Wording:
    def __init__(self, annotation: Annotation) -> None:
        self.numbers, self.strands = annotation.numbering, annotation.strands
        self.ladders, self.helices = annotation.ladders, annotation.helices
        self.names = strand_names(self.strands, self.ladders)

    def span(self, start: int, stop: int) -> str:
        first, last = self.numbers[start], self.numbers[stop - 1]
        return first if stop == start + 1 else f"{first} to {last}"

    def helix(self, index: int) -> str:
        return f"helix {index + 1}: residues {self.span(*self.helices[index])}"

    def strand(self, index: int) -> str:
        name, span = self.names[index], self.span(*self.strands[index])
        return f"strand {name}: residues {span}" if name else f"bridge: residue {span}"

    def pair(self, pair: Pair) -> str:
        ends = f"residues {self.numbers[pair.i]} and {self.numbers[pair.j]}"
        chance = "" if pair.probability is None else f", probability {pair.probability:.2f}"
        return f"{ends}, {direction_name(pair.direction)}{chance}"

    def ladder(self, ladder: Ladder) -> str:
        first, last, probability = ladder.pairs[0], ladder.pairs[-1], ladder.probability
        return (
            f"{ladder_name(ladder, self.names)}, {direction_name(ladder.direction)}: residues "
            f"{self.span(first.i, last.i + 1)} face {self.span(first.j, last.j + 1)}"
            + ("" if probability is None else f", mean probability {probability:.2f}")
        )
