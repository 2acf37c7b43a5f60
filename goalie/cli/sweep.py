"""Train seeds and settings side by side."""

from argparse import ArgumentParser, Namespace

from goalie.cli import flags

EXAMPLE = "--task paper --set learning_rate=0.002,0.008 --out sweep"
EXTRA = "train"


def add_flags(parser: ArgumentParser) -> None:
    flags.add_task(parser)
    flags.add_recipe(parser, "KEY=A,B")
    parser.add_argument(
        "--seeds", type=flags.whole(1, 1000), default=5, help="for each setting (default: 5)"
    )
    parser.add_argument(
        "--jobs", type=flags.whole(1, 1024), help="runs at once (default: one a core)"
    )
    parser.add_argument("--ray", metavar="ADDRESS", help="run on this Ray cluster, such as auto")
    flags.add_out(parser)


def run(arguments: Namespace) -> None:
    from goalie.studies.sweep import grid, sweep
    from goalie_core.table_file import load_table

    groups = grid(
        {key: values.split(",") for key, values in flags.settings(arguments).items()},
        arguments.seeds,
        table=arguments.table and load_table(arguments.table),
        method=arguments.recipe,
        architecture=arguments.network,
        until=arguments.until,
    )
    sweep(groups, flags.out_folder(arguments), arguments.table, arguments.jobs, arguments.ray)
