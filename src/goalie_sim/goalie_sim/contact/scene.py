"""The table file as a MuJoCo model. Its x and y are the table's, and z is up."""

import math

from goalie_core.table import Table

GRAVITY = 9.81
WHEEL_RADIUS = 0.03
_ROTOR_SHARE = 0.15  # of the rover's mass, that its wheels and geared rotors add to its inertia
_WEIGHT_ON_TYRES = 0.85  # roughly, while it accelerates; a skid bears the rest
_USUAL_TYRE_FRICTION = 0.9
_SKID_FRICTION, _SKID_GAP = 0.05, 0.0003
_BALL_WALL_FRICTION = 0.15
_ROLLING_INERTIA = 1.4  # of a solid ball, over its mass
_WALL_BOUNCE, _ROVER_BOUNCE = 0.85, 0.5
_IMPACT_TIME = 0.012  # seconds; several of the engine's fine steps


def tyre_friction(table: Table) -> float:
    grip = table.motor_model.grip
    measured = grip and grip / (_WEIGHT_ON_TYRES * GRAVITY)
    return table.simulation.tyre_friction or measured or _USUAL_TYRE_FRICTION


def back_emf(table: Table) -> float:
    """One motor's torque for each radian a second, such that the whole rover has the file's lag."""
    moved_mass = table.simulation.rover_mass * (1 + _ROTOR_SHARE) / 2
    return moved_mass * WHEEL_RADIUS**2 / table.motor_model.lag


def scene(table: Table, stiction: float, with_walls: bool = True) -> str:
    """`stiction` is the torque that a gearbox loses."""
    field, rover, mass = table.field, table.rover, table.simulation.rover_mass
    right, down = (GRAVITY * math.sin(math.radians(each)) for each in field.slope or (0, 0))
    half_length, half_width, half_track = rover.length / 2, rover.width / 2, rover.wheel_track / 2
    inertia = [mass * each / 12 for each in (rover.width**2, rover.length**2)]
    outside, skid_x = 0.1 if with_walls else 1e3, 0.8 * half_length
    joints = '<freejoint name="rover"/>'
    if rover.on_rail:
        joints = '<joint name="rail" type="slide" axis="1 0 0"/><joint type="slide" axis="0 0 1"/>'
    wheels = "".join(
        f"""<body pos="0 {side * half_track} 0">
          <joint name="{name}" axis="0 1 0" damping="{back_emf(table)}" frictionloss="{stiction}"
                 armature="{_ROTOR_SHARE * mass / 2 * WHEEL_RADIUS**2}"
                 solimpfriction=".99 .99 .001"/>
          <geom name="{name}" size="{WHEEL_RADIUS}" mass="0.002"/>
        </body>"""
        for name, side in (("far", -1), ("near", 1))
    )
    skids = "".join(
        f'<geom name="{name}" size="0.005" pos="{x} 0 {0.005 + _SKID_GAP - WHEEL_RADIUS}"/>'
        for name, x in (("front", skid_x), ("back", -skid_x))
    )
    sliding = table.simulation.ball_friction
    rolling = (field.friction or 0.0) * _ROLLING_INERTIA / GRAVITY * table.ball.diameter / 2
    floor = f"{sliding} {sliding} 1e-5 {rolling + 1e-7} {rolling + 1e-7}"
    grip, bounce = tyre_friction(table), _bouncing(field.restitution or _WALL_BOUNCE)
    pairs = [
        *(_pair("floor", wheel, grip) for wheel in ("far", "near")),
        *(_pair("floor", skid, _SKID_FRICTION) for skid in ("front", "back")),
        *(_pair(wall, "chassis", 0.2) for wall in ("left", "right")),
        *(_pair(wall, "ball", _BALL_WALL_FRICTION, bounce) for wall in ("left", "right")),
        _pair("chassis", "ball", _BALL_WALL_FRICTION, _bouncing(_ROVER_BOUNCE)),
        f'<pair geom1="floor" geom2="ball" condim="6" friction="{floor}" solref="0.01 1"/>',
    ]
    return f"""<mujoco>
  <option gravity="{right} {down} {-GRAVITY}" integrator="implicitfast" cone="elliptic"
          tolerance="1e-6"/>
  <default><geom contype="0" conaffinity="0"/></default>
  <worldbody>
    <geom name="floor" type="plane" size="0 0 1"/>
    <geom name="left" type="box" size="0.1 20 0.2" pos="{-outside} 0 0"/>
    <geom name="right" type="box" size="0.1 20 0.2" pos="{field.width + outside} 0 0"/>
    <body name="rover" pos="{field.width / 2} {field.length} {WHEEL_RADIUS}">
      {joints}
      <inertial pos="0 0 -0.012" mass="{mass}"
                diaginertia="{inertia[0] + 1e-4} {inertia[1] + 1e-4} {sum(inertia)}"/>
      <geom name="chassis" type="box" size="{half_length} {half_width} 0.04" pos="0 0 0.015"/>
      {skids}{wheels}
    </body>
    <body name="ball">
      <freejoint name="ball"/>
      <geom name="ball" size="{table.ball.diameter / 2}" mass="{table.simulation.ball_mass}"/>
    </body>
  </worldbody>
  <contact>{"".join(pairs)}</contact>
  <actuator><motor joint="far"/><motor joint="near"/></actuator>
</mujoco>"""


def _pair(first: str, second: str, friction: float, contact: str = 'solref="0.01 1"') -> str:
    return f'<pair geom1="{first}" geom2="{second}" friction="{friction} {friction}" {contact}/>'


def _bouncing(restitution: float) -> str:
    """A spring and damper, given directly, since MuJoCo's usual contact never bounces."""
    decay, frequency = -math.log(min(restitution, 0.99)), math.pi / _IMPACT_TIME
    damping = 2 * decay / math.hypot(math.pi, decay) * frequency
    spring = f'solref="{-(frequency**2)} {-damping}" solimp=".99 .99 .001"'
    return f'{spring} solreffriction="0.004 1"'
