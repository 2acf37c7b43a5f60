"""An H-bridge on a Raspberry Pi's pins, through gpiozero."""

from typing import Any

from goalie_core.errors import GoalieError, require_extra
from goalie_core.motors import Pair
from goalie_core.table import Motors

_NO_PWM = "no PWM pins: on a Raspberry Pi, `pip install lgpio`"


def load_pins() -> Any:
    """gpiozero, with its pin library started."""
    require_extra("gpio")
    import gpiozero

    try:
        gpiozero.Device.ensure_pin_factory()
    except gpiozero.BadPinFactory:
        raise GoalieError(_NO_PWM) from None
    return gpiozero


class GpioMotors:
    def __init__(self, motors: Motors) -> None:
        gpiozero, self._motors = load_pins(), []
        for pins in (motors.left_pins, motors.right_pins):
            forward, backward, *enable = pins
            try:
                motor = gpiozero.Motor(forward, backward, enable=enable[0] if enable else None)
            except gpiozero.PinPWMUnsupported:
                raise GoalieError(_NO_PWM) from None
            except Exception as error:  # gpiozero lets its pin library's own errors through
                self.close()
                raise GoalieError(
                    f"GPIO pins {list(pins)} cannot be used: {error}. "
                    "`gpioinfo` shows what else has them"
                ) from None
            self._motors.append(motor)

    def send(self, commands: Pair) -> None:
        for motor, command in zip(self._motors, commands, strict=True):
            motor.value = command

    def check(self, now: float) -> str | None:
        return None

    def close(self) -> None:
        for motor in self._motors:
            motor.stop()
        for motor in self._motors:
            motor.close()
