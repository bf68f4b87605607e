"""Pipelines of ufo's FFT filters, checked against NumPy and against geometry."""

import os
import subprocess

import numpy as np

IMAGE = np.random.default_rng(1).uniform(-1, 1, (128, 256)).astype(np.float32)


def launch(folder, image, tasks):
    image.astype(np.float32).tofile(folder / "in.raw")
    height, width = image.shape
    read = f"read path=in.raw raw-width={width} raw-height={height} raw-bitdepth=32"
    pipeline = f"{read} ! {tasks} ! write filename=out.raw"
    # By default ufo looks only for GPUs.
    env = {"UFO_DEVICE_TYPE": "cpu", **os.environ}
    subprocess.run(["ufo-launch", "-q", *pipeline.split()], cwd=folder, env=env, check=True)
    return np.fromfile(folder / "out.raw", np.float32)


def relative_error(seen, expected):
    return np.linalg.norm(seen - expected.ravel()) / np.linalg.norm(expected)


def test_spectrum_matches_numpy(tmp_path):
    spectrum = launch(tmp_path, IMAGE, "fft dimensions=2").view(np.complex64)
    assert relative_error(spectrum, np.fft.fft2(IMAGE.astype(np.float64))) < 5e-7


def test_round_trip(tmp_path):
    result = launch(tmp_path, IMAGE, "fft dimensions=2 ! ifft dimensions=2")
    # ufo divides by the size although the backward transform already has.
    assert relative_error(result * IMAGE.size, IMAGE) < 1e-6


def test_filtered_backprojection_restores_a_disc(tmp_path):
    size, radius = 256, 64
    offset = np.arange(size) - size / 2 + 0.5
    chords = 2 * np.sqrt(np.maximum(radius**2 - offset**2, 0))
    tasks = "fft dimensions=1 ! filter ! ifft dimensions=1 ! backproject mode=nearest"
    # Rescaled as in the round trip, the disc is 1 and its surroundings are 0.
    slice_ = launch(tmp_path, np.tile(chords, (size, 1)), tasks).reshape(size, size) * size
    distance = np.hypot(*np.meshgrid(offset, offset))
    assert np.abs(slice_[distance < 0.75 * radius] - 1).max() < 0.01
    assert abs(slice_[(distance > 1.25 * radius) & (distance < 1.75 * radius)].mean()) < 0.01
