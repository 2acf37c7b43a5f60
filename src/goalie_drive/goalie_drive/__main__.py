from goalie_core.process import run_node


def main() -> None:
    run_node("goalie_drive.node:DriveNode")


if __name__ == "__main__":
    main()
