"""Fit the screen that lists an ESM-2 model's likely pairs, and write it to a file."""

import numpy as np
from common import data_parser
from screen_fitting import fit_screen

from sklearn_ssp.esm.checkpoints import PUBLISHED, find_checkpoint
from sklearn_ssp.esm.encoder import Encoder

HEADS_KEPT = {"esm2-8m": 48, "esm2-35m": 64, "esm2-150m": 96, "esm2-650m": 96}
N_CHAINS = 160


def main():
    parser = data_parser(__doc__)
    parser.add_argument("--model", choices=PUBLISHED, required=True)
    parser.add_argument("--output", required=True, help="the .npz file to write")
    arguments = parser.parse_args()
    templates = arguments.data.load("templates")[1]
    chains = [one for one in templates if 80 <= len(one) <= min(220, 8 * len(one.pairs))]
    checkpoint = find_checkpoint(arguments.model, None)
    screen = fit_screen(
        Encoder(checkpoint, quantised=True, provider="CPUExecutionProvider"),
        checkpoint.n_layers * checkpoint.n_heads,
        HEADS_KEPT[arguments.model],
        chains[:N_CHAINS],
    )
    np.savez(arguments.output, **screen._asdict())


if __name__ == "__main__":
    main()
