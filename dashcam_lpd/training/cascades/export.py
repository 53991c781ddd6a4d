"""Writing a `haar` model as an OpenCV cascade XML."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from ...detection.cascades.scanner import Scanner
from ...detection.opencv_xml import PLATE_NODE
from ...files.writing import whole_file


def _add(parent: ElementTree.Element, tag: str, *values: object) -> ElementTree.Element:
    element = ElementTree.SubElement(parent, tag)
    element.text = " ".join(map(str, values))
    return element


def export_xml(scanner: Scanner, path: Path) -> None:
    """OpenCV starts each stage's score from 0, so each stage repeats the weak classifiers of those before it."""
    [cascade] = scanner.cascades
    storage = ElementTree.Element("opencv_storage")
    root = ElementTree.SubElement(storage, "cascade", type_id="opencv-cascade-classifier")
    header = {"stageType": "BOOST", "featureType": "HAAR", "height": scanner.window[1], "width": scanner.window[0]}
    for tag, value in header.items():
        _add(root, tag, value)
    _add(_add(root, "stageParams"), "maxWeakCount", len(cascade.splits))
    _add(_add(root, "featureParams"), "maxCatCount", 0)
    _add(root, "stageNum", len(cascade.stage_ends))
    stages = _add(root, "stages")
    for end, threshold in zip(cascade.stage_ends, cascade.stage_thresholds, strict=True):
        stage = _add(stages, "_")
        _add(stage, "maxWeakCount", end)
        _add(stage, "stageThreshold", f"{threshold:.8e}")
        classifiers = _add(stage, "weakClassifiers")
        for number in range(end):
            stump = _add(classifiers, "_")
            _add(stump, "internalNodes", 0, -1, number, f"{cascade.splits[number]:.8e}")
            _add(stump, "leafValues", *(f"{leaf:.8e}" for leaf in cascade.tables[number]))
    features = _add(root, "features")
    for feature in cascade.rectangles:
        rectangles = _add(_add(features, "_"), "rects")
        for *rectangle, weight in feature[np.flatnonzero(feature[:, 4])]:
            _add(rectangles, "_", *rectangle, f"{weight}.")
    _add(storage, PLATE_NODE, *(f"{value:.3f}" for value in scanner.plate))
    with whole_file(path) as draft:
        draft.write_text(f'<?xml version="1.0"?>\n{ElementTree.tostring(storage, "unicode")}\n', encoding="utf-8")
