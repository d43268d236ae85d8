"""Three whole runs of each setting."""

import numpy as np
from scipy.special import softmax

from support import run


def runs(learning, change_every):
    line = f"experiment=maze agent.learning={learning} environment.change_every={change_every}"
    return [run(f"{line} seed={seed}") for seed in range(3)]


def late_share(result):
    return result.history["best_share"][-50:].mean()


def test_setting_1_evolves_a_rigid_innate_path():
    for result in runs(False, 0):
        assert result.blocks["alpha_end"] > 32
        assert result.heldout["share"] > 0.6 > 3 * result.history["mean"][0] / 143


def test_setting_2_evolves_a_loose_bias_to_the_right_and_stays_poor():
    for result in runs(False, 1):
        alpha = result.blocks["alpha_end"]
        _, _, left, right = softmax(alpha * result.blocks["q"], axis=1).mean(axis=0)
        assert alpha < 16
        assert right > left
        assert late_share(result) < 0.4


def test_setting_3_reaches_the_14_step_optimum():
    for result in runs(True, 0):
        assert result.best_fitness == np.ceil(2000 / 14)
        assert result.champion.generation == 499  # and not the first to get there by luck


def test_setting_4_learns_nearly_the_optimum_of_every_maze():
    for result in runs(True, 1):
        assert late_share(result) >= 0.9
        assert result.heldout["share"] > 0.85 > 4 * result.variants["innate"]["share"]
