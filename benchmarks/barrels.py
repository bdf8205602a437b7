"""Score the shipped models' barrels: on BetaSheet916, and on well-known proteins of E. coli."""

import re

from common import load_with_cache, model_parser, percent, print_table

from sklearn_ssp.io import read_fasta

GENES_BY_STRANDS = {
    8: "ompA ompX ompW pagP tpiA trpA hisF",
    10: "ompT",
    12: "tsx pldA nanC",
    14: "fadL ompG",
    16: "ompF ompC phoE bamA",
    18: "lamB",
    22: "btuB fhuA fepA",
}
KNOWN = {gene: count for count, genes in GENES_BY_STRANDS.items() for gene in genes.split()}


def rings(annotation, fewest):
    strands = annotation.strands
    return [[strands[k] for k in ring] for ring in annotation.barrels if len(ring) >= fewest]


def is_same(found, true):
    """As many strands, of which all but one overlap the true strand in their place."""
    misses = sum(a.stop <= b.start or b.stop <= a.start for a, b in zip(found, true, strict=False))
    return len(found) == len(true) and misses <= 1


def ring_scores(y, results, fewest):
    n_true = n_found = n_right = 0
    for label, result in zip(y, results, strict=True):
        true, found = rings(label, fewest), rings(result, fewest)
        n_true, n_found = n_true + len(true), n_found + len(found)
        n_right += sum(any(is_same(one, other) for other in true) for one in found)
    return n_true, n_found, percent(n_right / n_found) if n_found else "", percent(n_right / n_true)


def main():
    arguments = model_parser(__doc__).parse_args()
    X, y = arguments.data.load("betasheet916")
    genes = {
        match[1]: record.sequence
        for record in read_fasta(arguments.data.proteome())
        if (match := re.search(r"GN=(\w+)", record.name))
    }
    scores, counts = [], []
    for name in arguments.models:
        model = load_with_cache(name, arguments.cache)
        results = model.predict(X)
        scores += [(f"`{name}`", f"{n} or more", *ring_scores(y, results, n)) for n in (5, 8)]
        found = [
            max(map(len, one.barrels), default=0) for one in model.predict([*map(genes.get, KNOWN)])
        ]
        wrong = [f"{gene} ({n})" for gene, n in zip(KNOWN, found, strict=True) if n != KNOWN[gene]]
        counts.append((f"`{name}`", len(KNOWN) - len(wrong), ", ".join(wrong)))
    print_table(["barrels", "strands", "true", "reported", "precision", "recall"], scores)
    print_table(["E. coli", f"right, of {len(KNOWN)}", "the others, with the count given"], counts)


if __name__ == "__main__":
    main()
