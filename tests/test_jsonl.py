"""The numbers in a JSON Lines file."""

import json

import numpy as np
import pytest

from sklearn_ssp import Annotation, InputError
from sklearn_ssp.io import format_jsonl, read_jsonl

GOOD = {"sequence": "MK", "dssp3": "EE", "parallel": [[1, 2]]}
NOT_NUMBERS = ["0.5", "nan", True, [0.5], {}]


def with_value(key, value):
    if key == "pair_probabilities":
        return {key: {"parallel": [value]}}
    width = 8 if key == "probabilities8" else 3
    return {key: [[0] * width, [0] * (width - 1) + [value]]}


@pytest.mark.parametrize(
    "change",
    [
        *(
            with_value(key, value)
            for key in ("probabilities", "probabilities8")
            for value in [*NOT_NUMBERS, None, -0.01, 1.01, 1e300]
        ),
        *(with_value("pair_probabilities", value) for value in [*NOT_NUMBERS, -1, 75]),
        *(with_value("ca", value) for value in [*NOT_NUMBERS, 1e300]),
        *({"pair_probabilities": {"parallel": value}} for value in (0.5, "1", [], None)),
        *({"ca": rows} for rows in ([], [[0] * 3], [[0] * 3, None], [[0] * 2, [0] * 4])),
        *({key: [value]} for key in ("breaks", "interchain") for value in (None, True, "1", 1.5)),
        {"cluster": True},
    ],
    ids=str,
)
def test_a_wrong_value_is_named_by_its_line_and_key(change, tmp_path):
    (path := tmp_path / "a.jsonl").write_text(f"{json.dumps(GOOD)}\n{json.dumps(GOOD | change)}")
    with pytest.raises(InputError, match=f"line 2: '{next(iter(change))}' "):
        list(read_jsonl(path))


def test_pythons_nan_is_shown_in_the_error(tmp_path):
    (path := tmp_path / "a.jsonl").write_text(json.dumps(GOOD | with_value("ca", np.nan)))
    with pytest.raises(InputError, match=r"line 1: not a JSON record .* at 'NaN"):
        list(read_jsonl(path))


def test_null_is_a_missing_atom_or_a_pair_without_a_probability(tmp_path):
    annotation = Annotation(
        "EEE",
        [(0, 1, "parallel"), (0, 2, "parallel", 0.0), (1, 2, None, 1.0)],
        "MKV",
        coordinates=[[np.nan] * 3, [1, np.nan, -2.5], [0, 0, 0]],
        probabilities=[[0, 1, 0]] * 3,
    )
    (path := tmp_path / "a.jsonl").write_bytes(format_jsonl(annotation))
    assert '"parallel":[null,0.0]' in path.read_text()
    assert '"ca":[[null,null,null],[1.0,null,-2.5]' in path.read_text()
    assert list(read_jsonl(path)) == [annotation]
