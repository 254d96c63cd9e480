import pytest

from tests.support import edited_source, measured


def test_coherent_rays_hit_what_brute_force_does(vulkan):
    result = measured("rays.pipeline.coherent", vulkan)
    assert result.status == "ok", result.reason
    assert result.details["hit_share"] > 0.3


@pytest.mark.parametrize(
    ("old", "new"),
    [
        pytest.param("0xFF, 0", "0x00, 0", id="no work"),
        pytest.param("= arguments.length", "= arguments.length / 2", id="half the work"),
        pytest.param("float2(point)", "float2(point.yx)", id="wrong index"),
        pytest.param("RAY_FLAG_FORCE_OPAQUE", "5", id="first hit, not closest"),
    ],
)
def test_sabotaged_tracing_is_invalid(vulkan, old, new):
    with edited_source(vulkan, "vulkan/ray_pipeline.slang", old, new):
        assert measured("rays.pipeline.coherent", vulkan).status == "invalid"
