"""Train a policy to copy an expert."""

from argparse import ArgumentParser, Namespace

from goalie.cli import flags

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
    flags.add_settings(parser, "KEY=VALUE", "goalie_learning.imitation.settings:Imitation")
    flags.add_seed(parser)
    flags.add_out(parser, resumable=False)


def run(arguments: Namespace) -> None:
    from goalie.bags.demonstrations import imitate_bags
    from goalie_learning.imitation.run import ImitateOptions, imitate_expert

    flags.require_task_or_bags(arguments)
    options = ImitateOptions(
        flags.out_folder(arguments),
        arguments.method,
        table=arguments.table,
        architecture=_ARCHITECTURES[arguments.model],
        active=arguments.active,
        changes=flags.settings(arguments),
        seed=arguments.seed,
    )
    if arguments.bag:
        imitate_bags(options, arguments.bag)
    else:
        imitate_expert(options, arguments.expert)
