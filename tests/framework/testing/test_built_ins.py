import pytest

from evoloom import registry
from evoloom.cli.main import dispatch
from evoloom.errors import EvoloomError
from evoloom.testing import check, examine

BUILT_IN = [
    (role, point.name) for role in registry.ROLES for point in registry.points(role) if point.dist.name == "evoloom"
]


@pytest.mark.parametrize(("role", "name"), BUILT_IN)
def test_every_built_in_keeps_its_contract(role, name):
    check(registry.load(role, name)())


def test_a_check_that_does_not_apply_is_not_counted_as_passed():
    names = [verdict.check for verdict in examine(registry.load("environment", "gymnasium")())]
    assert names == ["settings", "shapes and ranges", "determinism"]


def test_the_command_names_each_check(capsys):
    assert dispatch(["check", "sign"]) == 0
    assert "ok: settings, shapes and ranges, determinism" in capsys.readouterr().out


def test_a_mistyped_name_gets_the_nearest():
    with pytest.raises(EvoloomError, match="Did you mean sign"):
        dispatch(["check", "sing"])


def test_a_class_is_refused():
    with pytest.raises(EvoloomError, match="Give an instance"):
        check(registry.load("encoding", "sign"))
