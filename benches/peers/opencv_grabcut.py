"""Time five iterations of OpenCV's `grabCut` from scribbles.

Usage: opencv_grabcut.py PROBLEM.npz ANSWER.npz
"""

import sys
import time

import cv2
import numpy as np

ITERATIONS = 5


def main(problem_path: str, answer_path: str) -> None:
    problem = np.load(problem_path)
    pixels = problem["pixels"]
    mask = np.full(pixels.shape[:2], cv2.GC_PR_BGD, np.uint8)
    mask[problem["object"]] = cv2.GC_FGD
    mask[problem["background"]] = cv2.GC_BGD
    models = np.zeros((1, 65)), np.zeros((1, 65))

    start = time.perf_counter()
    cv2.grabCut(pixels, mask, (0, 0, 0, 0), *models, ITERATIONS, cv2.GC_INIT_WITH_MASK)
    seconds = time.perf_counter() - start
    labels = np.isin(mask, (cv2.GC_FGD, cv2.GC_PR_FGD)).astype(np.uint8)
    np.savez(answer_path, seconds=seconds, labels=labels.ravel())


if __name__ == "__main__":
    main(*sys.argv[1:])
