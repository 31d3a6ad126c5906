"""Stretches of the real recordings, varied so that a few dozen people stand for many."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Final

import numpy as np
from scipy import fft

from ...simulators.amplifiers import resample
from ...simulators.background import alpha, background, drowsiness, variant
from ...simulators.waves import Event, Rng, Scalp, band, bell, log_uniform
from ...stream.blocks import Floats
from .sources import NOISY_DATASET, Source

BY_THE_EYES: Final = 0.75  # forward of this lie the Fp and AF rows
MARGIN_S: Final = 1  # at each end, where transforms ring
SPAN_S: Final = 15 + 2 * MARGIN_S


def choose(rng: Rng, sources: Sequence[Source], *, abnormal: bool, noisy: float) -> Source:
    """A healthy background is one of the noisy controls with probability `noisy`."""
    fitting = [source for source in sources if source.abnormal == abnormal]
    if not abnormal:
        wanted = rng.random() < noisy
        fitting = [source for source in fitting if (source.dataset == NOISY_DATASET) == wanted] or fitting
    # Few clips are slow without being rhythmic, and only they can teach the difference.
    weights = np.array([2.5 if source.findings[1] == 0 else 1 for source in fitting])
    return fitting[rng.choice(len(fitting), p=weights / weights.sum())]


def stretch(rng: Rng, source: Source, rate_hz: float, speed: float) -> Floats:
    """A random stretch at `rate_hz`, played at about `speed`. A short clip is mirrored at its ends."""
    length = fft.next_fast_len(round(SPAN_S * speed * source.layout.rate_hz))
    samples = source.samples
    if (lacking := length - samples.shape[1]) > 0:
        samples = np.pad(samples, ((0, 0), (lacking, lacking)), mode="reflect")
    start = rng.integers(samples.shape[1] - length + 1)
    return resample(samples[:, start : start + length], round(SPAN_S * rate_hz))


def draw_background(
    rng: Rng, source: Source, sources: Sequence[Source], rate_hz: float
) -> tuple[Floats, Floats]:
    """The electrodes' own signal, and what is common to all. Some are a blend of two people."""
    speed = rng.uniform(0.8 if source.abnormal else 0.95, 1.15)
    samples = stretch(rng, source, rate_hz, speed)
    if rng.random() < (0.35 if source.abnormal else 0.15):
        kin = [
            other
            for other in sources
            if (other.dataset, other.fold, other.abnormal) == (source.dataset, source.fold, source.abnormal)
            and other.layout.names == source.layout.names
        ]
        other = stretch(rng, kin[rng.integers(len(kin))], rate_hz, speed)
        share = rng.uniform(0.2, 0.8) * level_uv(samples, rate_hz) / level_uv(other, rate_hz)
        samples = 0.9 * (samples + share * other)
    common = np.sort(samples, axis=0)[len(samples) // 2]
    return samples - common, common * rng.random()


def level_uv(samples: Floats, rate_hz: float) -> float:
    """The median electrode's root mean square from 1 to 30 Hz, under an average reference."""
    spectrum = fft.rfft(samples - samples.mean(axis=0), norm="forward")
    seconds = samples.shape[1] / rate_hz
    power = 2 * (np.abs(spectrum[:, round(seconds) : round(30 * seconds)]) ** 2).sum(axis=1)
    return float(np.sqrt(np.median(power)))


def _reshaped(samples: Floats, gains: Floats) -> Floats:
    """With each frequency of its real transform multiplied by its gain."""
    return np.asarray(fft.irfft(fft.rfft(samples) * gains.astype(np.float32), samples.shape[1]))


def vary_healthy(rng: Rng, brain: Floats, scalp: Scalp, time_s: Floats) -> Floats:
    """A few dozen people do not span health: add synthetic ones, other spectra, variants and larger alpha."""
    if rng.random() < 0.08:
        scalp = replace(scalp, level_uv=log_uniform(rng, 5, 16))
        brain = background(rng, scalp)(np.zeros_like(brain), time_s)
    hz = fft.rfftfreq(len(time_s), 1 / scalp.rate_hz)
    if rng.random() < 0.12:
        brain = _reshaped(brain, 1 - rng.uniform(0.4, 0.8) * bell(hz, 10, 1.8))
        return drowsiness(rng, replace(scalp, level_uv=min(level_uv(brain, scalp.rate_hz), 8)))(brain, time_s)
    if rng.random() < 0.5:
        bumps = np.stack([bell(hz, *place) for place in ((0.5, 0.8), (5, 2), (10, 2), (20, 7))])
        gains = np.exp(rng.uniform((-0.6, -0.35, -1.1, -0.5), (0.7, 0.35, 0.4, 0.5)) @ bumps)
        brain = _reshaped(brain, gains)
    if rng.random() < 0.2:
        brain = variant(rng, scalp)(brain, time_s)
    if rng.random() < 0.15:
        rhythm = alpha(rng, scalp, log_uniform(rng, 6, 34), rng.uniform(8.6, 12.3))
        onset_s = rng.uniform(0, SPAN_S) * (rng.random() < 0.3)  # the eyes close
        brain = Event(rhythm, onset_s).apply(brain, scalp.rate_hz)
    elif rng.random() < 0.1:  # the low-voltage variant
        brain = brain * min(1, rng.uniform(2.8, 5) / level_uv(brain, scalp.rate_hz))
    return brain


def deepened(rng: Rng, brain: Floats, rate_hz: float) -> Floats:
    """A slow trace, made slower and smaller, as it is in a deeper coma."""
    hz = fft.rfftfreq(brain.shape[1], 1 / rate_hz)
    kept = rng.uniform(0.15, 0.7)
    brain = _reshaped(brain, kept + (1 - kept) / (1 + (hz / log_uniform(rng, 1.2, 4)) ** 4))
    return brain * min(1, log_uniform(rng, 4, 12) / level_uv(brain, rate_hz))


def slowed(rng: Rng, source: Source, rate_hz: float) -> Floats | None:
    """A healthy stretch played slower, so that its alpha becomes theta. None if it has little alpha."""
    samples = stretch(rng, source, rate_hz, 1)
    spectrum = fft.rfft(samples - samples.mean(axis=0))
    hz = fft.rfftfreq(samples.shape[1], 1 / rate_hz)
    power = np.median(np.abs(spectrum) ** 2, axis=0)
    in_alpha = (hz > 7.5) & (hz < 12.5)
    if power[in_alpha].sum() < 0.25 * power[(hz > 1) & (hz < 30)].sum():
        return None
    peak_hz = np.average(hz[in_alpha], weights=power[in_alpha] ** 2)
    slow = stretch(rng, source, rate_hz, rng.uniform(4.5, 7.2) / peak_hz)
    # Some keep their own fast activity, or its absence would give them all away.
    fast = fft.irfft(spectrum * band(15, rate_hz)(hz + 1e-3).astype(np.float32), samples.shape[1])
    return np.asarray(rng.uniform(0.7, 1.7) * (slow - np.median(slow, axis=0)) + rng.random() * fast)
