import os

import numpy as np

from support import command, results

# Okada's medians for 16, 32, 64, 128 and 256 units.
PAPER = {
    ("elitist_ga", 10): [0.369, 0.410, 0.420, 0.423, 0.423],
    ("elitist_ga", 50): [0.387, 0.416, 0.427, 0.438, 0.444],
    ("es", 10): [0.356, 0.401, 0.412, 0.428, 0.426],
    ("es", 50): [0.360, 0.396, 0.413, 0.433, 0.438],
}


def test_the_twenty_medians_lie_near_the_papers(tmp_path):
    """Set OKADA_SEED to try another base seed."""
    done = command("run", "experiment=okada", f"seed={os.environ.get('OKADA_SEED', 0)}", "out=.", cwd=tmp_path)
    cells = {}
    for result in results(tmp_path):
        algorithm, agent = result["config"]["algorithm"], result["config"]["agent"]
        assert (result["evaluations"], result["steps"], result["evaluator"]) == (10_000, 2_000_000, "compiled")
        cells.setdefault((algorithm["name"], algorithm["population"], agent["hidden"]), []).append(
            result["best_fitness"]
        )
    assert [len(scores) for scores in cells.values()] == [11] * 20
    ours = [[np.median(cells[*row, hidden]) for hidden in (16, 32, 64, 128, 256)] for row in PAPER]
    distances = np.abs(np.subtract(ours, list(PAPER.values())))
    assert distances.mean() <= 0.010
    assert distances.max() <= 0.025
    assert all(f"{median:.3f}" in done.stdout.partition("Table 2")[2] for median in np.ravel(ours))
