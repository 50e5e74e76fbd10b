import pytest

from outsample.testing import check_part, parts_of


@pytest.mark.parametrize("part", parts_of("outsample"), ids=lambda part: f"{part.kind} {part}")
def test_built_in_keeps_its_contract(part):
    check_part(part)
