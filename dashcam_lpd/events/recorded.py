"""Events from recordings."""

from collections import defaultdict
from collections.abc import Callable

from ..results.vehicles import Vehicle
from .register import Register


class RecordedEvents:
    """Takes a run's complete vehicles, of any camera."""

    def __init__(self, new_register: Callable[[], Register]) -> None:
        self._registers: dict[str, Register] = defaultdict(new_register)

    def add(self, vehicle: Vehicle) -> None:
        register = self._registers[vehicle.first.camera]
        register.release(vehicle.first)
        register.leave(vehicle)

    def finish(self) -> None:
        for register in self._registers.values():
            register.release()
