"""A method has the same colour in every figure and every study."""

import zlib
from collections.abc import Collection, Iterable

GREY = "#999999"
# Okabe and Ito's colours, then Paul Tol's, whose darkest are lightened to show on a dark page.
PALETTE = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#7766DD"),
    *("#999933", "#BB3366", "#44AA99", "#DDCC77", "#117733", "#AA4499", "#A0522D"),
)
_USUAL = (
    "tree_shap hfd permutation shapley kernel_shap ale anchor preddiff mean_centroid_preddiff "
    "drop_mean drop_min drop_max drop_zero",
    "grad_cam eigen_cam grad_cam_plus_plus grad_cam_elementwise xgrad_cam hires_cam",
)
_FIXED = {name: PALETTE[number] for kind in _USUAL for number, name in enumerate(kind.split())}


def colours_of(methods: Iterable[str], controls: Collection[str]) -> dict[str, str]:
    """Any other name picks its colour, or the next one that the study has left."""
    colours = {m: GREY if m in controls else _FIXED.get(m, "") for m in methods}
    for method in sorted(m for m, colour in colours.items() if not colour):
        start = zlib.crc32(method.encode()) % len(PALETTE)
        wheel = PALETTE[start:] + PALETTE[:start]
        colours[method] = min(wheel, key=list(colours.values()).count)
    return colours
