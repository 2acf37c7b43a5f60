from goalie_core.network import LARGE_IMAGES
from goalie_core.process import run_node


def main() -> None:
    run_node("goalie_sim.node:SimulatorNode", LARGE_IMAGES)


if __name__ == "__main__":
    main()
