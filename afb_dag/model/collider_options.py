"""The collider's choices and defaults. They stand alone so that reading a manifest imports no numpy."""

from typing import Literal

ColliderMethod = Literal["auto", "coacd", "hull", "primitives", "source"]
MAX_HULLS = 512
COACD_TIME_LIMIT_S = 300.0
