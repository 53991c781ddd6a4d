"""Where the shipped models and sample clips are: inside a wheel's package, beside a checkout's."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
_ROOT = _PACKAGE if (_PACKAGE / "models").is_dir() else _PACKAGE.parent

MODELS = _ROOT / "models"
SAMPLES = _ROOT / "sample_videos"
