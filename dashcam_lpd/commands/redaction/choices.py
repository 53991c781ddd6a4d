"""What the user asked of a redaction."""

from dataclasses import dataclass, field

from ...core.regions import Region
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
    faces: bool = True
