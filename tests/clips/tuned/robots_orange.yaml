# source: github VSS-SDK/VSS-Vision, 39acd6a, GPL-3.0
# clip: vsss_robot_pushed.mp4
version: 1
field: {width: 1.22, length: 1.38}
ball: {diameter: 0.04, speed: [0.5, 1.5], colour: orange}
rover: {length: 0.31, width: 0.05, marker_spacing: 0.18, marker_colour: blue}
camera:
  perception: colour
  corners: {far_left: [97, 405], far_right: [97, 8], near_right: [552, 12], near_left: [540, 408]}
motors: {kind: twist_stamped, max_speed: 0.9}
