"""The whole keeper: a player for each shot, and between shots a place to wait."""

from pathlib import Path

from goalie_core.field import Picture
from goalie_core.table import Table
from goalie_core.view import Point
from goalie_policy.habits import Habits
from goalie_policy.player import Decision, Player
from goalie_policy.policy_file import SHIPPED_POLICY, Policy
from goalie_policy.script_player import ScriptPlayer
from goalie_policy.scripted import load_script


def load_player(name: Path | str, table: Table) -> tuple[Player | ScriptPlayer, str | None]:
    """From a policy.onnx or a script. Also gives how the table differs from a policy's own."""
    if script := load_script(str(name)):
        return ScriptPlayer(script, table), None
    policy = Policy(name or SHIPPED_POLICY)
    return Player(policy, table), policy.misfit(table)


class Goalkeeper:
    def __init__(self, name: Path | str, table: Table) -> None:
        self.player, self.misfit = load_player(name, table)
        self.habits = Habits(table)

    @property
    def place(self) -> float:
        """A script is left to wait in the middle, as its author would expect."""
        return self.habits.place if isinstance(self.player, Player) else 0.0

    def see_rover(self, x: float) -> None:
        if isinstance(self.player, ScriptPlayer):
            self.player.rover_x = x

    def decide(self, frame: Picture, ball: Point | None, now: float) -> Decision:
        decision = self.player.decide(frame, ball, now)
        self.habits.update(ball, decision.speed_fraction is not None, now)
        return decision
