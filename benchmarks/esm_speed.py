"""Time the ESM-2 models against the bare embeddings of `transformers`. Needs Linux."""

import tempfile
from itertools import accumulate
from pathlib import Path
from time import perf_counter

import numpy as np
from common import model_parser, print_table
from timing import run_command

from sklearn_ssp.esm.checkpoints import PUBLISHED
from sklearn_ssp.io import read_fasta

RESIDUES = {"esm2-8m": 100_000, "esm2-35m": 50_000, "esm2-150m": 20_000, "esm2-650m": 6_000}
TITIN = 35_000
BATCH_RESIDUES = 1500
PEER_SHARE = 3
PRECISIONS = ["bfloat16", "float32"]


def peer_speed(name, sequences, precision):
    """Residues a second on length-sorted batches, loading and warming up aside."""
    import torch
    import transformers

    repository = PUBLISHED[name].repository
    tokenizer = transformers.EsmTokenizer.from_pretrained(repository)
    model = transformers.EsmModel.from_pretrained(
        repository, dtype=getattr(torch, precision), add_pooling_layer=False
    )
    batches = [[]]
    for sequence in sorted(sequences, key=len):
        # Padding is wasted work, so a batch also ends where the lengths part.
        batch = batches[-1]
        if batch and (
            len(batch) * len(sequence) > BATCH_RESIDUES or len(sequence) > 1.1 * len(batch[0])
        ):
            batches.append([])
        batches[-1].append(sequence)
    inputs = [tokenizer(batch, padding=True, return_tensors="pt") for batch in batches]
    with torch.inference_mode():
        model(**inputs[0])
        start = perf_counter()
        for batch in inputs:
            model(**batch)
    return sum(map(len, sequences)) / (perf_counter() - start)


def measure(name, proteome, folder, precisions):
    count = sum(total <= RESIDUES[name] for total in accumulate(map(len, proteome)))
    sample, short, usual = proteome[:count], folder / "short", folder / "usual"
    short.write_text("MKVLAWGGSE")
    usual.write_text("".join(f">\n{sequence}\n" for sequence in sample))
    options, speeds = ["--model", name, "-o", folder / "out"], []
    run_command("predict", short, *options)  # Downloads and compiles, if that is still to do.
    for mode in (["--no-pairs"], []):
        start_up = min(run_command("predict", short, *options, *mode)[0] for _ in range(2))
        seconds, megabytes = run_command("predict", usual, *options, *mode)
        speeds.append(sum(map(len, sample)) / (seconds - start_up))
    peers = [peer_speed(name, sorted(sample, key=len)[1::PEER_SHARE], one) for one in precisions]
    bare, paired = speeds
    return (
        f"`{name}`",
        *(f"{speed:,.0f}" for speed in (paired, bare, *peers)),
        f"{bare / max(peers):.1f}x",
        f"{paired / max(peers):.1f}x",
        f"{bare / paired - 1:.0%}",
        f"{megabytes:,.0f}",
    )


def cost(name, sequences, folder):
    (folder / "input").write_text("".join(f">\n{sequence}\n" for sequence in sequences))
    numbers = run_command("predict", folder / "input", "--model", name, "-o", folder / "out")
    return f"`{name}`", *(f"{one:,.0f}" for one in (sum(map(len, sequences)), *numbers))


def main():
    parser = model_parser(__doc__, RESIDUES)
    parser.add_argument("--titin", action="store_true", help="measure one long chain instead")
    parser.add_argument(
        "--memory",
        action="store_true",
        help="measure a tenth of the proteome and all of it instead",
    )
    parser.add_argument(
        "--peer",
        nargs="+",
        choices=PRECISIONS,
        default=PRECISIONS,
        help="the precisions of transformers; older processors only emulate bfloat16, very slowly",
    )
    arguments = parser.parse_args()
    names, precisions = arguments.models, arguments.peer
    sequences = [record.sequence for record in read_fasta(arguments.data.proteome())]
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        if arguments.titin or arguments.memory:
            jobs = (
                [["".join(sequences)[:TITIN]]] if arguments.titin else [sequences[::10], sequences]
            )
            rows = (cost(name, job, folder) for name in names for job in jobs)
            return print_table(["model", "residues", "seconds", "peak MB"], rows)
        # The peer has no windows for longer chains.
        shuffled = np.random.default_rng(0).permutation(sequences)
        proteome = [one for one in shuffled if len(one) <= 1022]
        header = ["residues a second", "with pairs", "`--no-pairs`", *precisions]
        header += ["speed, `--no-pairs`", "speed with pairs", "pairs add", "peak MB"]
        print_table(header, (measure(name, proteome, folder, precisions) for name in names))


if __name__ == "__main__":
    main()
