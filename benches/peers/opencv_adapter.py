"""Five iterations of OpenCV's `grabCut` from scribbles. It is given a photo, not a model."""

from functools import partial

import cv2
import numpy as np
from problem import Array, load
from protocol import Answer, Clock, Request, serve

ITERATIONS = 5


def run(photo: dict[str, Array], request: Request, clock: Clock) -> Answer:
    mask = np.full(photo["pixels"].shape[:2], cv2.GC_PR_BGD, np.uint8)
    mask[photo["object"]] = cv2.GC_FGD
    mask[photo["background"]] = cv2.GC_BGD
    models = np.zeros((1, 65)), np.zeros((1, 65))
    start = partial(cv2.grabCut, photo["pixels"], mask, (0, 0, 0, 0), *models)
    clock.time("solve", lambda: start(ITERATIONS, cv2.GC_INIT_WITH_MASK))
    return Answer(np.isin(mask, (cv2.GC_FGD, cv2.GC_PR_FGD)))


if __name__ == "__main__":
    serve(load, run)
