"""The tracks' columns and digits in CSV and JSON Lines."""

import json
from dataclasses import replace
from io import BytesIO

import pandas as pd
from Bio.Data.PDBData import protein_letters_3to1, residue_sasa_scales

from sklearn_ssp import Annotation
from sklearn_ssp.alphabet import LARGEST_AREA
from sklearn_ssp.io import format_jsonl
from sklearn_ssp.io.residue_table import format_csv

TRACKS = {
    "membrane": "H-",
    "disorder": [0.123456, 1e-7],
    "psi": [-47.123, None],
    "kd": [1.234567e-9, 123456.7],
    "rsa": [0.33333, 0.1],
    "phi": [-0.01, 179.98],
}
LABELS = Annotation("HC", sequence="GW", tracks=TRACKS)
PREDICTION = replace(LABELS, probabilities=[[1, 0, 0], [0, 0, 1]])


def track_columns(*annotations):
    table = pd.read_csv(BytesIO(b"".join(format_csv(annotations))), dtype=str, na_filter=False)
    return table.loc[:, "p[partner2]":"author_chain"].iloc[:, 1:-1].to_dict("list")


def test_the_largest_areas_are_those_of_tien_et_al():
    published = residue_sasa_scales["Wilke"]
    assert {protein_letters_3to1[name]: area for name, area in published.items()} == LARGEST_AREA


def test_csv_has_netsurfps_columns_first_whatever_the_order_of_the_tracks():
    backwards = replace(PREDICTION, tracks=dict(reversed(TRACKS.items())))
    for one in (PREDICTION, backwards):
        assert list(track_columns(one).items()) == [
            ("rsa", ["0.333", "0.1"]),
            ("asa", ["34.6", "28.5"]),
            ("phi", ["0.0", "180.0"]),
            ("psi", ["-47.1", ""]),
            ("disorder", ["0.1235", "0.0"]),
            ("kd", ["1.234567e-9", "123456.7"]),
            ("membrane", ["H", "-"]),
        ]
    assert track_columns(replace(PREDICTION, tracks={})) == {}


def test_the_area_of_an_odd_residue_is_its_nearest_standard_ones_or_unknown():
    odd = Annotation(sequence="UXgé", tracks={"rsa": [1, 1, 1, 1]})
    assert track_columns(odd)["asa"] == ["167.0", "", "104.0", ""]


def test_a_users_own_asa_and_classes_of_rsa_stay_as_they_are():
    own = replace(LABELS, tracks={"asa": [1.234, 5], "rsa": [1, 1]})
    assert track_columns(own) == {"rsa": ["1.0", "1.0"], "asa": ["1.234", "5.0"]}
    assert track_columns(replace(LABELS, tracks={"rsa": "be"})) == {"rsa": ["b", "e"]}


def test_jsonl_rounds_predictions_in_known_units_and_nothing_else():
    assert json.loads(format_jsonl(LABELS))["tracks"] == TRACKS
    assert json.loads(format_jsonl(PREDICTION))["tracks"] == TRACKS | {
        "disorder": [0.1235, 0],
        "psi": [-47.1, None],
        "rsa": [0.333, 0.1],
        "phi": [0, 180],
    }
