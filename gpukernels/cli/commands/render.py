import sys
from typing import Annotated

import typer

from gpukernels.cli.options import DeviceId
from gpukernels.cli.output import check_outputs
from gpukernels.errors import UsageError


def command(
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="FILE.png", help="The picture; - is stdout.")
    ],
    path: Annotated[
        str, typer.Option(help="Who traces: bvh, or the Vulkan driver's pipeline or query.")
    ] = "bvh",
    backend: Annotated[
        str | None, typer.Option("--backend", "-k", help="cuda, hip, opencl or vulkan.")
    ] = None,
    device: DeviceId = None,
) -> None:
    """Save a picture of the closed room that the rays.*.room cases trace."""
    from PIL import Image

    from gpukernels.suites.families.rays.picture import room_picture

    if output != "-" and not output.lower().endswith(".png"):
        raise UsageError(f"the picture is a PNG, so {output} should end in .png")
    check_outputs(output)
    picture = Image.fromarray(room_picture(path, backend, device))
    picture.save(sys.stdout.buffer if output == "-" else output, "PNG")
