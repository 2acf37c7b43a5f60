"""A simulated camera and base, on which `check`, `calibrate` and `robot` can be tried."""

import shlex
from pathlib import Path

from goalie.graph.namespaces import private_namespace
from goalie.graph.nodes import NodeSpec, Parameters, checked_physics
from goalie.graph.options import RehearsalOptions
from goalie_core import topics
from goalie_core.claims import claim_node
from goalie_core.errors import GoalieError
from goalie_core.shot import require_shots_to_arrive
from goalie_core.table import Table
from goalie_core.table_file import DEFAULT_TABLE, load_table, update_table

_SLOWEST, _FASTEST = 0.1, 4.0
_A_BUILDER_KNOWS = {
    "version": True,
    "field": {"width", "length"},
    "ball": {"diameter", "speed", "marker_height", "colour"},
    "rover": True,
    "camera": {"corners", "perception"},
    "motors": {"max_speed"},
}


def rehearsal_graph(options: RehearsalOptions) -> list[NodeSpec]:
    """Its topics are its own, so that no real robot can hear its camera."""
    path = Path(options.table or DEFAULT_TABLE).expanduser().absolute()
    table, space = (
        load_table(path),
        private_namespace(options.namespace or "rehearsal", "rehearsal"),
    )
    require_shots_to_arrive(table)
    if options.speed and not _SLOWEST <= options.speed <= _FASTEST:
        raise GoalieError(f"--speed must be from {_SLOWEST} to {_FASTEST:g}")
    if table.camera.corners is None or not 0 <= options.seed < 2**63:
        raise GoalieError("a rehearsal needs camera.corners in its table, and a seed from 0 up")
    parameters = Parameters(table=str(path), rehearsing=True, seed=options.seed)
    parameters |= {"physics": checked_physics(options.physics), "speed": float(options.speed)}
    claim_node(space, "simulator").close()
    _write_table(Path(options.out), table, space)
    return [NodeSpec("simulator", space, parameters)]


def next_steps(options: RehearsalOptions) -> str:
    flags = f"--table {shlex.quote(options.out)}{' --use-sim-time' * bool(options.speed)}"
    commands = (f"goalie check {flags}", f"goalie calibrate {flags}", f"goalie robot {flags} --arm")
    return "\n  ".join(["The camera and the base are starting. In another terminal:", *commands])


def _write_table(path: Path, table: Table, space: str) -> None:
    image, base = f"{space}/{topics.IMAGE}", f"{space}/{topics.SIMULATED_CMD_VEL}"
    if path.exists():
        there = load_table(path, to_play=False)
        if (there.camera.topic, there.motors.topic, there.motors.is_open_loop) != (
            image,
            base,
            False,
        ):
            raise GoalieError(f"{path} is not this rehearsal's table file: choose another --out")
        return
    keys = table.model_dump(include=_A_BUILDER_KNOWS, exclude_none=True)  # type: ignore[arg-type]
    keys["camera"] |= {"topic": image}
    keys["motors"] |= {"kind": "twist_stamped", "topic": base, "max_speed": table.full_command}
    update_table(path, keys)
