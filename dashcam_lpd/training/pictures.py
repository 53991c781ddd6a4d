"""A training picture and its labels."""

from dataclasses import dataclass, field
from pathlib import Path

from ..core import Box, Image
from ..photos.images import read_image


@dataclass
class LabelledImage:
    path: Path
    plates: list[Box] = field(default_factory=list)
    doubtful: list[Box] = field(default_factory=list)
    """Tiny, cut or uncertain plates: neither positives nor negatives."""
    texts: dict[Box, str] = field(default_factory=dict)
    """Of the plates whose labels give one."""
    _luma: Image | None = field(default=None, repr=False)

    @property
    def luma(self) -> Image:
        """Kept once read. `cached_property` would make threads wait for one another's pictures."""
        if self._luma is None:
            self._luma = read_image(self.path, grey=True)
        return self._luma
