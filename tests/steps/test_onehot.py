"""Categories as features."""

from hdgram import hd


def test_onehot_of_a_number_replaces_it_and_new_categories_are_zero():
    spec = hd({"cyl": [4, 6, 4], "x": [1, 2, 3]}).onehot("cyl")
    assert spec.collect().columns == ["cyl", "x", "cyl=4", "cyl=6"]
    assert spec.fit().transform({"cyl": [8, 6], "x": [0, 0]}).to_numpy().tolist() == [
        [0, 0, 0],
        [0, 0, 1],
    ]
