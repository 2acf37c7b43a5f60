from goalie_core.process import run_node


def main() -> None:
    run_node("goalie_policy.node:PolicyNode")


if __name__ == "__main__":
    main()
