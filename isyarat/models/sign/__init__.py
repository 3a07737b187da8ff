"""Reading SIBI fingerspelling: the model of single frames, and the speller of words."""

from isyarat.models.sign.model import SignModel
from isyarat.models.sign.poses import average_poses

__all__ = ["SignModel", "average_poses"]
