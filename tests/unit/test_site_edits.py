from pathlib import Path

import asv
import pytest

from gpukernels.asv_plugin.publish import _SCRIPT_EDITS


@pytest.mark.parametrize(("name", "old", "new"), _SCRIPT_EDITS)
def test_each_edit_finds_its_place_in_asvs_pages(name, old, new):
    assert old in (Path(asv.__file__).parent / "www" / name).read_text()
