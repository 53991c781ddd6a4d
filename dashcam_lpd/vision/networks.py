"""Running a model file's ONNX networks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core import Image
from .modelfile import ModelFile


class Network:
    """One input, one output. It runs on the calling thread: the frame loop's own threads fill the other cores."""

    def __init__(self, graph: bytes) -> None:
        import onnxruntime  # only now, as the classical cascades run without it

        onnxruntime.disable_telemetry_events()  # for a program that loaded it before this package
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        options.enable_mem_pattern = False  # it would keep a memory plan for every input size
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

    @classmethod
    def stored(cls, model: ModelFile, name: str, takes: tuple[int, ...], gives: tuple[int | None, ...]) -> "Network":
        """A model's network, checked to turn pixels of shape `takes` into shape `gives`, where None is any length."""
        graph = model.array(name, np.uint8, None).tobytes()
        try:
            network = cls(graph)
            shape = network(np.zeros(takes, np.uint8)).shape
        except Exception as error:  # ONNX Runtime's errors share no narrower base class
            raise model.damaged(f"its {name} network does not run") from error
        if len(shape) != len(gives) or any(want not in (None, got) for want, got in zip(gives, shape, strict=True)):
            raise model.damaged(f"its {name} network has the wrong output")
        return network

    def __call__(self, pixels: Image) -> NDArray[Any]:
        return np.asarray(self._session.run(None, {"pixels": pixels})[0])
