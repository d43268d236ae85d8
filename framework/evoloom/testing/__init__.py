"""The checks of ``evoloom check``, for a plugin author's own tests.

from evoloom.testing import check

def test_my_plugin_keeps_its_contract():
    check(MyPlugin(gain=2.0))
"""

from evoloom.testing.verdicts import Verdict, check, examine

__all__ = ["Verdict", "check", "examine"]
