"""Talking to the person at the table during calibration, in the terminal and on the page."""

import select
from collections.abc import Callable

from goalie.calibration.rig import Rig
from goalie.page.calibrating import CalibrationPage
from goalie_core.errors import GoalieError
from goalie_core.table import Table


class TableChanged(Exception):
    """The person chose corners or a colour on the page, so calibration starts again with them."""

    def __init__(self, table: Table) -> None:
        self.table = table


class Person:
    def __init__(self, page: CalibrationPage, rig: Rig, may_move: bool) -> None:
        self._page, self._rig, self._may_move = page, rig, may_move
        self._has_answered = False

    def tell(self, news: str) -> None:
        self._page.news = news
        print(news, flush=True)

    def show(self, table: Table) -> None:
        self._page.show(table)

    def wait_for(self, request: str) -> None:
        self._ask(f"{request}, then press Enter", "Or mark it on this page.", arm_answers=False)

    def object_to(self, fault: str) -> None:
        if self._may_move and not self._has_answered:
            raise GoalieError(fault)
        self._may_move = False  # whoever puts it right has yet to stand clear
        self._page.objection = f"That will not do, since {fault}."
        print(self._page.objection, flush=True)

    def confirm_motion(self) -> None:
        if self._may_move:
            return
        request = "Put the rover near the middle of its line, and clear the table. May it move?"
        answer = self._ask(f"{request} (yes/no)", "Arm says yes.", arm_answers=True)
        if answer.lower() not in ("y", "yes"):
            raise GoalieError("the rover was not moved, and the table file is as it was")

    def _ask(self, question: str, on_the_page: str, arm_answers: bool) -> str:
        page = self._page

        def answer_from_page() -> str | None:
            self._rig.picture(self._rig.now() + 0.05)  # keeps the page's picture live
            if table := page.accepted:
                print()
                self._may_move = False  # whoever is marking the table has yet to clear it
                raise TableChanged(table)
            return "yes" if arm_answers and page.may_move else None

        page.accepted, page.may_move = None, False
        page.news = f"{question.replace('Enter', 'Enter in the terminal.')} {on_the_page}"
        page.asking = self._has_answered = True
        try:
            return ask(question, meanwhile=answer_from_page)
        finally:
            page.asking, page.objection = False, ""


def ask(question: str, default: str = "", meanwhile: Callable[[], str | None] | None = None) -> str:
    """`meanwhile` runs until a line is typed, and may answer in its place."""
    print(f"{question}{f' [{default}]' if default else ''}: ", end="", flush=True)
    while meanwhile and not select.select([0], [], [], 0)[0]:
        if answer := meanwhile():
            print(answer)
            return answer
    # A buffer would hide lines from select.
    with open(0, "rb", buffering=0, closefd=False) as keyboard:
        line = keyboard.readline()
    if not line:
        raise GoalieError(f"no answer to: {question}")
    return line.decode(errors="replace").strip() or default
