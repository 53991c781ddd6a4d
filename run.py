"""The `dashcam-lpd` command, from a checkout. It sets up what it needs; with no arguments it tracks a sample."""

import sys
from pathlib import Path

from scripts.environment import RUN, ensure

if __name__ == "__main__":
    ensure(RUN)

    from dashcam_lpd.base.assets import SAMPLES
    from dashcam_lpd.cli import main
    from dashcam_lpd.files.paths import unused_path

    if len(sys.argv) == 1:
        Path("output").mkdir(exist_ok=True)
        csv, video = (str(unused_path(Path("output", name).absolute())) for name in ("day.csv", "day.mp4"))
        sys.argv += ["track", str(SAMPLES / "day.mp4"), "--read", "--csv", csv, "--video", video]
    main()
