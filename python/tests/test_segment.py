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


def test_several_classes_with_gaps_in_their_numbers():
    square = (abs(ROWS - 20) < 10) & (abs(COLUMNS - 15) < 10)
    photo = np.where(square[..., None], [180, 30, 60] + GRAIN, PHOTO)
    scribbles = np.array([0, 255, 4])[SCRIBBLES]
    segmenter = mrfopt.Segmenter(photo, scribbles)
    assert set(segmenter.solve().mask.flat) == {4, 255}

    scribbles[19:21, 14:16] = 9
    truth = np.select([DISC, square], [255, 9], 4)
    assert np.array_equal(mrfopt.segment(photo, scribbles), truth)
    segmenter.add_stroke(9, scribbles == 9)
    mask, solution = segmenter.solve()
    assert np.array_equal(mask, truth) and solution.solver == "expansion"
    assert np.array_equal(np.array([4, 9, 255])[solution.labels], mask)
    with pytest.raises(ValueError, match="256"):
        segmenter.add_stroke(256, [[0, 0]])

    scribbles[scribbles == 4] = 0
    boxed = mrfopt.segment(photo, scribbles, box=np.s_[4:46, 2:72], background=4)
    assert np.array_equal(boxed, truth)


@pytest.mark.parametrize(
    "arguments, error, words",
    [
        ({"scribbles": SCRIBBLES[1:]}, ValueError, r"\(59, 80\)"),
        ({"scribbles": SCRIBBLES == 1}, ValueError, "one class"),
        ({"scribbles": SCRIBBLES * 256}, ValueError, "256 at"),
        ({"scribbles": None}, ValueError, "nothing is marked"),
        ({"image": np.where(DISC, np.nan, 0)}, ValueError, "row 11.*NaN"),
        ({"box": (1, 2, 3, 4)}, TypeError, "slice"),
        ({"background": 3}, ValueError, "class 3.*no scribble"),
        ({"smoothnes": 1}, TypeError, "smoothnes"),
        ({"smoothness": -1}, ValueError, "smoothness"),
        ({"boundary": "soft"}, ValueError, "boundary.*soft"),
    ],
)
def test_bad_input_is_named(arguments, error, words):
    with pytest.raises(error, match=words):
        mrfopt.segment(**{"image": PHOTO, "scribbles": SCRIBBLES, **arguments})
