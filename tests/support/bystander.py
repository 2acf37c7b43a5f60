"""A guide for a calibration that needs nobody."""

from goalie_core.errors import GoalieError
from goalie_core.table import Table


class Bystander:
    def tell(self, news: str) -> None: ...

    def show(self, table: Table) -> None: ...

    def object_to(self, fault: str) -> None:
        raise GoalieError(fault)

    def confirm_motion(self) -> None: ...

    def wait_for(self, request: str) -> None:
        raise AssertionError(f"calibration asked: {request}")
