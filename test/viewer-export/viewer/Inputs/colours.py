"""The states' colours in theme.css stay apart, also without one kind of cone."""

import itertools
import math
import re
import sys
from pathlib import Path

STATES = "running message collective lock waiting idle system startup recorder hold critical"
LEAST_DISTANCE = 10  # in CIELAB

# For linear RGB, from Machado, Oliveira and Fernandes (2009).
VISIONS = {
    "normal": [(1, 0, 0), (0, 1, 0), (0, 0, 1)],
    "protanopia": [(0.152, 1.053, -0.205), (0.115, 0.786, 0.099), (-0.004, -0.048, 1.052)],
    "deuteranopia": [(0.367, 0.861, -0.228), (0.280, 0.673, 0.047), (-0.012, 0.043, 0.969)],
    "tritanopia": [(1.256, -0.077, -0.179), (-0.078, 0.931, 0.148), (0.005, 0.691, 0.304)],
}
TO_XYZ_OVER_WHITE = [(0.434, 0.376, 0.190), (0.213, 0.715, 0.072), (0.018, 0.109, 0.873)]


def transform(matrix, vector):
    return [min(1, max(0, sum(a * b for a, b in zip(row, vector, strict=True)))) for row in matrix]


def appearance(colour, vision):
    encoded = [byte / 255 for byte in bytes.fromhex(colour)]
    linear = [part / 12.92 if part < 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in encoded]
    seen = transform(TO_XYZ_OVER_WHITE, transform(VISIONS[vision], linear))
    x, y, z = (part ** (1 / 3) if part > 0.008856 else 7.787 * part + 16 / 116 for part in seen)
    return 116 * y - 16, 500 * (x - y), 200 * (y - z)


def list_confusions(theme):
    for vision, (a, b) in itertools.product(VISIONS, itertools.combinations(STATES.split(), 2)):
        distance = math.dist(appearance(theme[a], vision), appearance(theme[b], vision))
        if distance < LEAST_DISTANCE:
            yield f"{a} #{theme[a]} and {b} #{theme[b]} are {distance:.1f} apart with {vision}"


blocks = Path(sys.argv[1]).read_text().split("}")
light, dark = (dict(re.findall(r"--(\w+): #(\w{6})", block)) for block in blocks if "--running:" in block)
sys.exit("\n".join([*list_confusions(light), *list_confusions(dark)]) or None)
