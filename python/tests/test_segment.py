"""Segmentation of arrays."""

import numpy as np
import pytest

import mrfopt

ROWS, COLUMNS = np.mgrid[:60, :80]
DISC = (ROWS - 25) ** 2 + (COLUMNS - 50) ** 2 < 15**2
GRAIN = np.random.default_rng(0).integers(0, 12, (60, 80, 3))
PHOTO = (np.where(DISC[..., None], [200, 170, 40], [40, 70, 130]) + GRAIN).astype("u1")
SCRIBBLES = np.zeros((60, 80), int)
SCRIBBLES[24:26, 45:55], SCRIBBLES[52:54, 5:70] = 1, 2


@pytest.mark.parametrize(
    "image",
    [
        PHOTO,
        PHOTO / 255,
        PHOTO.astype(">u2") * 257,
        np.asfortranarray(PHOTO)[..., ::-1],
        PHOTO[..., 0].tolist(),
        np.dstack([PHOTO, np.full((60, 80), 255, "u1")]),
        DISC,
    ],
)
def test_any_image_gives_the_disc(image):
    assert np.array_equal(mrfopt.segment(image, SCRIBBLES), np.where(DISC, 1, 2))


def test_a_box_and_a_volume():
    assert np.array_equal(mrfopt.segment(PHOTO, box=np.s_[5:45, 30:-10]) == 1, DISC)
    volume, scribbles = np.stack([PHOTO[..., 0]] * 3), np.stack([SCRIBBLES] * 3)
    mask = mrfopt.segment(volume, scribbles, spacing=(2, 1, 1))
    assert np.array_equal(mask == 1, [DISC] * 3)


def test_strokes_keep_their_class_and_refitting_starts_anew():
    segmenter, scribbles = mrfopt.Segmenter(PHOTO, SCRIBBLES), SCRIBBLES.copy()
    assert segmenter.solve().mask[33, 50] == 1
    scribbles[32:35, 45:55] = 2
    segmenter.add_stroke(2, scribbles != SCRIBBLES)
    mask, solution = segmenter.solve()
    assert mask[33, 50] == 2 and solution.optimal
    assert np.array_equal(
        segmenter.solve(refit=True).mask, mrfopt.segment(PHOTO, scribbles)
    )


@pytest.mark.parametrize(
    "arguments, error, words",
    [
        ({"scribbles": SCRIBBLES[1:]}, ValueError, r"\(59, 80\)"),
        ({"scribbles": SCRIBBLES == 1}, ValueError, "one class"),
        ({"scribbles": SCRIBBLES * 256}, ValueError, "256 at"),
        ({"scribbles": None}, ValueError, "nothing is marked"),
        ({"image": np.where(DISC, np.nan, 0)}, ValueError, "row 11.*NaN"),
        ({"box": (1, 2, 3, 4)}, TypeError, "slice"),
        ({"smoothnes": 1}, TypeError, "smoothnes"),
        ({"smoothness": -1}, ValueError, "smoothness"),
        ({"boundary": "soft"}, ValueError, "boundary.*soft"),
    ],
)
def test_bad_input_is_named(arguments, error, words):
    with pytest.raises(error, match=words):
        mrfopt.segment(**{"image": PHOTO, "scribbles": SCRIBBLES, **arguments})
