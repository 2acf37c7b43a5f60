from goalie_core.process import run_node


def main() -> None:
    run_node("goalie_sim.node:SimulatorNode", sends_images=True)


if __name__ == "__main__":
    main()
