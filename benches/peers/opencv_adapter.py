"""OpenCV's counterparts of the whole jobs. They are given pictures, not a model."""

from functools import partial

import cv2
import numpy as np
from problem import Array, load
from protocol import Answer, Clock, Request, serve

GRABCUT_ITERATIONS = 5
SGBM_BLOCK = 3


def grabcut(photo: dict[str, Array], clock: Clock) -> Answer:
    mask = np.full(photo["pixels"].shape[:2], cv2.GC_PR_BGD, np.uint8)
    mask[photo["object"]] = cv2.GC_FGD
    mask[photo["background"]] = cv2.GC_BGD
    models = np.zeros((1, 65)), np.zeros((1, 65))
    start = partial(cv2.grabCut, photo["pixels"], mask, (0, 0, 0, 0), *models)
    clock.time("solve", lambda: start(GRABCUT_ITERATIONS, cv2.GC_INIT_WITH_MASK))
    return Answer(np.isin(mask, (cv2.GC_FGD, cv2.GC_PR_FGD)))


def sgbm(pair: dict[str, Array], clock: Clock) -> Answer:
    """Eight paths, with the penalties of OpenCV's manual. The answer is in 16ths."""
    count = -(-int(pair["disparities"]) // 16) * 16
    area = pair["left"].shape[2] * SGBM_BLOCK**2
    matcher = cv2.StereoSGBM.create(
        0, count, SGBM_BLOCK, 8 * area, 32 * area, mode=cv2.STEREO_SGBM_MODE_HH
    )
    # It leaves out the first columns, so the pictures are widened there.
    margin = ((0, 0), (count, 0), (0, 0))
    left, right = (np.pad(pair[side], margin, "edge") for side in ("left", "right"))
    found = clock.time("solve", lambda: matcher.compute(left, right))[:, count:]
    # A pixel that it rejects takes the last disparity on its left.
    columns = np.where(found >= 0, np.arange(found.shape[1]), 0)
    return Answer(np.take_along_axis(found, np.maximum.accumulate(columns, 1), 1))


def denoise(photo: dict[str, Array], method: str, clock: Clock) -> Answer:
    pixels, noise = photo["pixels"], float(photo["noise"])
    filters = {
        "Gaussian filter": lambda: cv2.GaussianBlur(pixels, (0, 0), 0.2 * noise**0.5),
        "median filter": lambda: cv2.medianBlur(pixels, 3 if noise < 20 else 5),
        "non-local means": lambda: cv2.fastNlMeansDenoising(
            pixels, None, 0.8 * noise, 5
        ),
    }
    return Answer(clock.time("solve", filters[method]))


def run(arrays: dict[str, Array], request: Request, clock: Clock) -> Answer:
    if request.solver == "grabcut":
        return grabcut(arrays, clock)
    if request.solver == "sgbm":
        return sgbm(arrays, clock)
    return denoise(arrays, request.solver, clock)


if __name__ == "__main__":
    serve(load, run)
