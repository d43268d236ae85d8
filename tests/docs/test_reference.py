import runpy
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def test_the_reference_is_current():
    page = runpy.run_path(str(DOCS / "examples" / "make_reference.py"))["page"]()
    assert "| `agent.hidden` | `16` | Units in each hidden layer" in page
    assert (DOCS / "reference.md").read_text(encoding="utf-8") == page, "Run: python docs/examples/make_reference.py"


def test_the_film_of_the_readme_is_small():
    assert (DOCS / "images" / "acrobot.gif").stat().st_size < 150_000
