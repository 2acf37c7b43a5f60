"""An H-bridge on a Raspberry Pi's pins, through gpiozero."""

from goalie_core.errors import GoalieError, require_extra
from goalie_core.motors import Pair
from goalie_core.table import Motors


class GpioMotors:
    def __init__(self, motors: Motors) -> None:
        require_extra("gpio")
        import gpiozero

        try:
            self._motors = [
                gpiozero.Motor(forward, backward, enable=enable[0] if enable else None)
                for forward, backward, *enable in (motors.left_pins, motors.right_pins)
            ]
        except (gpiozero.PinPWMUnsupported, gpiozero.BadPinFactory):
            raise GoalieError("no PWM pins: on a Raspberry Pi, `pip install lgpio`") from None
        except gpiozero.GPIOZeroError as error:
            raise GoalieError(f"the GPIO pins cannot be used: {error}") from None

    def send(self, commands: Pair) -> None:
        for motor, command in zip(self._motors, commands, strict=True):
            motor.value = command

    def check(self, now: float) -> str | None:
        return None

    def close(self) -> None:
        self.send((0.0, 0.0))
        for motor in self._motors:
            motor.close()
