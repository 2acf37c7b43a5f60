version: 1
field: {width: 1.0, length: 1.2, restitution: 0.85, friction: 0.03}   # the kitchen table
ball: {diameter: 0.04, speed: [0.8, 1.5], marker_height: 0.02}
rover: {length: 0.26, width: 0.12, marker_spacing: 0.16, marker_height: 0.05, track: 0.11}
camera:
  topic: /image_raw
  corners: {far_left: [89, 22], far_right: [235, 28], near_right: [246, 214], near_left: [68, 207]}
  perception: markers
  size: [320, 240]
  fps: 20
  lens:
    model: plumb_bob
    size: [320, 240]
    focal: [256.0, 256.0]
    centre: [159.5, 119.5]
    distortion: [-0.1, 0.0, 0.0, 0.0, 0.0]
  threshold: 80
  reflections: [[120.0, 90.0, 5.0]]
motors:
  kind: twist_stamped
  topic: /cmd_vel
  max_speed: 0.9
  measured:
    delay: 0.07
    lag: 0.1
    top_speed: 0.9
    dead_band: 0.1
    start_speed: 0.0
    action_commands: [0.325, 0.55, 1.0]
    full_command: 0.9
    mismatch: 0.03
    effective_track: 0.13
    signs: [-1, -1]
    left_wheel: near
