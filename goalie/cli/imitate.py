"""Train a policy to copy an expert."""

from argparse import ArgumentParser, Namespace

from goalie.cli import flags
from goalie_core.errors import GoalieError

_ARCHITECTURES = {"centres": "centres", "cnn": "paper", "lstm": "lstm"}
EXAMPLE = "--task paper --method dagger --out pupil"
EXTRA = "train"


def add_flags(parser: ArgumentParser) -> None:
    flags.add_task(parser, required=False)
    parser.add_argument("--method", choices=["bc", "dagger", "smile", "searn"], required=True)
    source = parser.add_mutually_exclusive_group()
    experts = "interceptor, a policy.onnx, or file.py:function"
    source.add_argument("--expert", default="interceptor", help=experts)
    flags.add_bags(source, "a recording of a person driving")
    parser.add_argument("--model", choices=list(_ARCHITECTURES), default="centres")
    parser.add_argument("--active", action="store_true", help="DAgger asks only when it is unsure")
    flags.add_settings(parser, "KEY=VALUE")
    flags.add_seed(parser)
    flags.add_out(parser, resumable=False)


def run(arguments: Namespace) -> None:
    from goalie.bags.demonstrations import demonstration_rounds
    from goalie.bags.recorded_table import table_for
    from goalie_core.table_file import load_table
    from goalie_learning.checkpoint import Origin
    from goalie_learning.config import imitation_config
    from goalie_learning.imitation.run import imitate_into
    from goalie_learning.imitation.settings import ACTIVE

    method, bags = arguments.method, arguments.bag
    if not (arguments.task or arguments.table or bags):
        raise GoalieError(flags.NOTHING_TO_LEARN)
    if bags and arguments.task:
        raise GoalieError("--bag learns a table, so it cannot go with --task")
    if arguments.active and (method != "dagger" or bags):
        raise GoalieError("--active is for --method dagger, with an expert that can be asked")
    table, rounds = arguments.table and load_table(arguments.table), []
    changes = (ACTIVE if arguments.active else {}) | flags.settings(arguments)
    if bags:
        table = table_for(bags, table)
        rounds = demonstration_rounds(bags, table, method)
        changes["rounds"] = len(rounds)
    architecture = _ARCHITECTURES[arguments.model]
    config = imitation_config(
        method, changes, table=table, architecture=architecture, seed=arguments.seed
    )
    origin = Origin(
        folder=str(arguments.out),
        table=str(arguments.table or ""),
        bags=list(map(str, bags)),
        expert="" if bags else arguments.expert,
    )
    imitate_into(flags.out_folder(arguments), config, origin, rounds)
