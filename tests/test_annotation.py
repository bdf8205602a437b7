from dataclasses import FrozenInstanceError, replace

import numpy as np
import pytest

from sklearn_ssp import Annotation, InputError, Pair


def test_strands_ladders_and_sheets():
    anti = [(0, 7, "antiparallel"), (1, 6, "antiparallel"), (2, 5, "antiparallel")]
    others = [(5, 10, "parallel"), (6, 11, "parallel"), (15, 19, "antiparallel")]
    annotation = Annotation("EEECCEEECCEECCCECCCECE", others + anti)
    assert annotation.strands == ((0, 3), (5, 8), (10, 12), (15, 16), (19, 20), (21, 22))
    assert [(one.strands, one.direction, len(one.pairs)) for one in annotation.ladders] == [
        ((0, 1), "antiparallel", 3),
        ((1, 2), "parallel", 2),
        ((3, 4), "antiparallel", 1),
    ]
    assert annotation.sheets == ((0, 1, 2), (3, 4))


def test_a_break_ends_a_strand():
    assert Annotation("EEEEC", breaks=[1, 3]).strands == ((0, 2), (2, 4))


def test_it_is_a_frozen_value_and_no_string_or_tuple():
    mask = np.array([True, False, True, True])
    annotation = Annotation("ECCE", [(3, 0)], mask=mask)
    mask[0] = False
    assert annotation == Annotation("ECCE", [Pair(0, 3)], mask=[1, 0, 1, 1])
    assert len({annotation, replace(annotation)}) == 1
    assert annotation not in (
        replace(annotation, mask=mask),
        replace(annotation, mask=None),
        "ECCE",
    )
    assert np.array([annotation, annotation]).shape == (2,)
    with pytest.raises(FrozenInstanceError):
        annotation.states = "CCCC"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"states": "HXC"}, "'X' is not one of HEC"),
        ({"sequence": "MK"}, "sequence has 2 letters for 3 states"),
        ({"pairs": [(0, 3)]}, "outside the chain"),
        ({"pairs": [(-1, 2)]}, "outside the chain"),
        ({"pairs": [(1, 1)]}, "itself"),
        ({"pairs": [(0, 2, "up")]}, "direction"),
        ({"probabilities": np.ones((3, 2))}, "shape"),
        ({"probabilities": np.full((3, 3), np.nan)}, "from 0 to 1, not nan"),
        ({"probabilities8": np.full((3, 8), 12.5)}, "from 0 to 1, not 12.5"),
        ({"pairs": [(0, 2, None, -0.5)]}, "from 0 to 1, not -0.5"),
    ],
)
def test_inconsistent_fields_are_refused(fields, cause):
    with pytest.raises(InputError, match=cause):
        Annotation(**{"states": "HEC"} | fields)


def test_clusters_from_a_column_with_gaps():
    clusters = [Annotation("C", cluster=cluster).cluster for cluster in np.array([3, np.nan])]
    assert list(map(repr, clusters)) == ["3", "None"]
