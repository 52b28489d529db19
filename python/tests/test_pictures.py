"""Stereo and denoising."""

import numpy as np
import pytest

import mrfopt

RIGHT = np.random.default_rng(0).integers(0, 256, (40, 70, 3), np.uint8)
LEFT = np.roll(RIGHT, 5, axis=1)
CLEAN = np.kron([[60, 180], [180, 60]], np.ones((32, 32)))
NOISY = np.random.default_rng(1).normal(CLEAN, 12).round()


@pytest.mark.parametrize(
    "form",
    [
        lambda image: image,
        lambda image: image[..., 0],
        lambda image: image / 255,
        lambda image: np.asfortranarray(image.astype(np.uint16) * 16),
        lambda image: np.dstack([image, RIGHT[..., 0]]),
    ],
)
def test_stereo_takes_pictures_in_any_form(form):
    disparity = mrfopt.stereo(form(LEFT), form(RIGHT), 12)
    assert type(disparity) is np.ndarray and disparity.dtype == np.float32
    assert disparity.shape == (40, 70) and (disparity == 5).mean() > 0.97


def test_stereo_gives_the_energy_of_its_disparities():
    found = mrfopt.stereo(RIGHT, LEFT, 9, min_disparity=-8, full_output=True)
    assert np.median(found.disparity) == -5
    assert found.model.energy(found.disparity + 8) == found.solution.energy
    assert found.solution.lower_bound <= found.solution.energy
    assert found.solution.gap < 0.05


@pytest.mark.parametrize(
    ("right", "disparities", "error", "cause"),
    [
        (RIGHT[1:], 8, ValueError, "the right one is 70 x 39"),
        (RIGHT, 0, ValueError, "disparities is 0"),
        (RIGHT, 71, ValueError, "70 pixels wide"),
        (RIGHT, 8.5, TypeError, "must be an integer"),
        (RIGHT.transpose(2, 0, 1), 8, ValueError, "at most 4 channels"),
        (RIGHT * np.nan, 8, ValueError, "NaN"),
    ],
)
def test_stereo_refuses(right, disparities, error, cause):
    with pytest.raises(error, match=cause):
        mrfopt.stereo(LEFT, right, disparities)


@pytest.mark.parametrize("dtype", ["u1", "u2", ">u2", "i8", "f4", "f8"])
def test_denoise_keeps_the_type(dtype):
    found = mrfopt.denoise(NOISY.astype(dtype), full_output=True)
    assert found.image.dtype == dtype and found.image.shape == CLEAN.shape
    assert np.std(found.image - CLEAN) < 4
    assert found.noise == pytest.approx(12, abs=1.5)
    assert found.solution.optimal and found.solution.labels.shape == CLEAN.shape


def test_denoise_keeps_alpha_and_fills_nan():
    image = np.dstack([NOISY, NOISY.T, NOISY[::-1, ::-1], NOISY / 3])
    mask = np.zeros(CLEAN.shape, bool, order="F")
    mask[10:14, 5:20] = True
    image[mask, :3] = np.nan
    restored = mrfopt.denoise(image, mask)
    assert np.array_equal(restored[..., 3], image[..., 3])
    assert np.abs(restored[mask, :3] - 60).max() < 12


def test_a_mask_must_say_which_pixels_are_holes():
    with pytest.raises(TypeError, match="mask > 0 or mask == 0"):
        mrfopt.denoise(NOISY, np.zeros(CLEAN.shape, np.uint8))
    with pytest.raises(ValueError, match="mask has shape"):
        mrfopt.denoise(NOISY, np.zeros((32, 128), bool))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("dtype", "origin", "unit"),
    [
        ("f8", 1e12, 1),
        ("f8", 0, 1e300),
        ("f8", 0, 1e-300),
        ("i8", -(2**62), 1),
        ("u8", 2**64 - 300, 1),
    ],
)
def test_denoise_takes_values_of_any_size(dtype, origin, unit):
    origin = np.array(origin, dtype)
    image = NOISY.astype(dtype) * unit + origin
    for noise in [None, 12 * unit]:
        found = mrfopt.denoise(image, noise=noise, full_output=True)
        assert np.abs((found.image - origin) / unit - CLEAN).mean() < 3
        assert found.noise / unit == pytest.approx(12, abs=1.5)


@pytest.mark.parametrize("dtype", ["i4", "u4", "i8", "f4", "f8"])
def test_only_holes_change_at_strength_zero(dtype):
    image = np.random.default_rng(2).uniform(0, 2e9, CLEAN.shape).astype(dtype)
    mask = np.eye(64, dtype=bool)
    assert np.array_equal(mrfopt.denoise(image, strength=0), image)
    assert np.array_equal(mrfopt.denoise(image, mask, strength=0) != image, mask)


@pytest.mark.parametrize("far", [-9999, -1e6, 1e5, -3.4e38])
def test_a_far_value_stays_and_spoils_nothing(far):
    image = NOISY / 255
    image[0, 0] = far
    restored = mrfopt.denoise(image)
    assert restored[0, 0] == far
    assert np.std((restored * 255 - CLEAN).flat[1:]) < 4


def test_a_value_beyond_all_scale_is_named():
    with pytest.raises(ValueError, match=r"holds -1e\+308.*mask it"):
        mrfopt.denoise(np.where(np.eye(64), -1e308, NOISY))
