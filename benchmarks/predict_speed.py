"""Time `ssp predict` against a network of S4PRED's shape. Needs PyTorch, and Linux."""

import tempfile
from pathlib import Path
from time import perf_counter

from common import data_parser, print_table
from timing import run_command

from sklearn_ssp.io import read_fasta


def peer_speed(sequences):
    """Residues a second of five three-layer bidirectional GRUs, start-up not counted."""
    import torch

    embedding = torch.nn.Embedding(128, 128)
    networks = [torch.nn.GRU(128, 1024, 3, bidirectional=True) for _ in range(5)]
    with torch.inference_mode():
        networks[0](torch.zeros(10, 128))
        start = perf_counter()
        for sequence in sequences:
            inputs = embedding(torch.tensor(list(sequence.encode())))
            for network in networks:
                network(inputs)
    return sum(map(len, sequences)) / (perf_counter() - start)


def main():
    parser = data_parser(__doc__)
    parser.add_argument("--copies", type=int, default=10, help="proteomes in the largest job")
    arguments = parser.parse_args()
    proteome, copies = arguments.data.proteome(), arguments.copies
    sequences = [record.sequence for record in read_fasta(proteome)]
    n_residues, peer = sum(map(len, sequences)), peer_speed(sequences[200::400])
    rows = [("S4PRED's shape, on every 400th protein", "", f"{peer:,.0f}", "1x", "")]
    with tempfile.TemporaryDirectory() as name:
        short, long, many, output = (Path(name, one) for one in ("short", "long", "many", "output"))
        many.write_bytes(Path(proteome).read_bytes() * copies)  # Gzip files join end to end.
        short.write_text(sequences[1][:100])
        long.write_text("".join(sequences)[:35_000])
        run_command("predict", short, "-o", output)  # Compiles, if that is still to do.
        jobs = [
            ("proteome, `--no-pairs`", proteome, n_residues, "--no-pairs"),
            ("proteome", proteome, n_residues),
            (f"{copies} proteomes", many, copies * n_residues),
            ("one chain of 35,000 residues", long, 35_000),
        ]
        for title, fasta, size, *options in jobs:
            seconds, megabytes = run_command("predict", fasta, "-o", output, *options)
            rates = f"{size / seconds:,.0f}", f"{size / seconds / peer:,.0f}x"
            rows.append((title, f"{seconds:.1f}", *rates, f"{megabytes:.0f}"))
    print_table(["job", "seconds", "residues a second", "speed", "peak MB"], rows)


if __name__ == "__main__":
    main()
