# The simulated table that goalie plays on when it is given no other. Metres and seconds.
version: 1
field: {width: 1.0, length: 1.2, restitution: 0.85, friction: 0.03}
ball: {diameter: 0.04, speed: [0.5, 1.5], colour: "#ff8020"}
rover: {length: 0.26, width: 0.12, marker_spacing: 0.16, marker_colour: limegreen}
camera:
  topic: /image_raw
  size: [640, 480]
  fps: 30
  corners: {far_left: [178, 44], far_right: [470, 56], near_right: [492, 428], near_left: [136, 414]}
  perception: colour
motors:
  kind: twist_stamped
  topic: /cmd_vel
  max_speed: 0.9
  measured: {delay: 0.07, lag: 0.1, top_speed: 0.9, dead_band: 0.1, mismatch: 0.03}
