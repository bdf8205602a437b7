"""``ssp annotate``."""

import click

from sklearn_ssp.cli import options
from sklearn_ssp.cli.running import Skipped, say, writing


@click.command()
@click.argument("structures", nargs=-1, required=True, type=click.Path(allow_dash=True))
@click.option(
    "--disorder",
    is_flag=True,
    help="Give each chain its full sequence, and mark the unresolved residues as disordered.",
)
@click.option(
    "--min-plddt",
    type=float,
    default=70,
    show_default=True,
    metavar="NUMBER",
    help="Mask the residues of predicted models that have a lower pLDDT. 0 masks none.",
)
@click.option(
    "--predicted",
    is_flag=True,
    help="Take files that do not say what they are, such as ColabFold's, as predicted models with "
    "pLDDT in place of B-factors.",
)
@options.output
@options.jobs
def annotate(
    structures: tuple[str, ...],
    disorder: bool,
    min_plddt: float,
    predicted: bool,
    output: str,
    n_jobs: int,
) -> None:
    """Turn structures into a dataset, by DSSP's rules.

    Give PDB, PQR, mmCIF or DSSP files, compressed or not, or folders of them. Each protein chain
    becomes a line of JSON with its states, pairs, accessibility and angles, and related chains
    share a cluster. A bad file is named and skipped, and the exit status is then 1.
    """
    from sklearn_ssp.datasets import load_structures
    from sklearn_ssp.io import format_jsonl

    skipped = Skipped("file(s) or chain(s)")
    with writing(output, structures, "jsonl", "ndjson", "txt") as stream:
        _, chains = load_structures(
            structures,
            disorder=disorder,
            min_plddt=min_plddt,
            predicted=predicted,
            on_error=skipped,
            n_jobs=n_jobs,
        )
        stream.writelines(map(format_jsonl, chains))
    n_clusters = len({chain.cluster for chain in chains})
    say(f"Annotated {len(chains):,} chain(s) in {n_clusters:,} cluster(s).")
    skipped.fail_if_any()
