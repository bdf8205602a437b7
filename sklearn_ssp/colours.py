"""The colours of pictures and of structures."""

# Okabe and Ito's, which colour-blind readers can tell apart.
COLOURS = {
    "helix": "#D55E00",
    "strand": "#0072B2",
    "coil": "#767676",
    "antiparallel": "#56B4E9",
    "parallel": "#E69F00",
    "unknown direction": "#000000",
    "faint": "#C8C8C8",
    "unknown value": "#E8E8E8",
}
STATE_NAMES = {"H": "helix", "E": "strand", "C": "coil"}
