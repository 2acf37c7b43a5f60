"""`goalie replay --tracks` on each real clip that tests/clips has model-labelled positions for."""

import argparse
from pathlib import Path

from tests.support.footage import CLIPS, SHARED_FOOTAGE, clip_of, score


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="that hold the clips")
    folders = [*parser.parse_args().folders, SHARED_FOOTAGE]
    for table in sorted(CLIPS.glob("*/*.yaml")):
        name = f"{table.parent.name}/{table.stem}"
        if (clip := clip_of(table, folders)) is None:
            print(f"{name:<34}its clip is not here")
            continue
        result = score(clip, table)
        print(
            f"{name:<34}ball found in {result.found} of {result.with_ball} frames, and imagined in "
            f"{result.imagined} of {result.without_ball}; {result.shots} shots",
            flush=True,
        )


if __name__ == "__main__":
    main()
