"""What the user asked of a redaction."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

from ...core.regions import Region
from ...detection.faces import FACE_MODEL, face_target
from ...detection.targets import Target
from ...loop.recipe import Recipe


@dataclass(frozen=True)
class RedactionChoices:
    recipe: Recipe = field(default_factory=Recipe)
    """How plates are found."""
    numbering: Recipe = field(default_factory=Recipe)
    """How `track` would be run, and so which plate has which id."""
    style: str = "blur"
    masks: tuple[Region, ...] = ()
    keep: tuple[int, ...] = ()
    with_rows: bool = False
    with_tiles: bool = False
    ignore: tuple[Region, ...] = ()
    """Where nothing but a mask is painted."""
    quality: str = "normal"
    mute: bool = False
    keep_overlay: bool = False
    faces: bool = True
    face_model: Path = FACE_MODEL

    def face_target(self) -> Target | None:
        return face_target(self.face_model) if self.faces else None

    @property
    def fingerprint(self) -> str:
        """Changes with the content of any model."""
        faces = hashlib.sha256(self.face_model.read_bytes()).hexdigest()
        return self.recipe.fingerprint + self.numbering.fingerprint + faces
