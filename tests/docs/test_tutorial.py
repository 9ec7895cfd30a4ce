"""The tutorial prints what it shows.

`python -m examples.replay tutorial` prints the page with today's output.
"""

import pytest

from examples.replay import recording, tutorial


@pytest.mark.slow
def test_the_tutorial_shows_its_real_output():
    model = recording("tutorial")
    assert tutorial.followed(model) == tutorial.PAGE.read_text(encoding="utf-8")
    assert not model.unused
