# source: github GuenterQuast/ppBilliard, GPL-3.0
# clip: handrolled_two_balls.webm
version: 1
field: {width: 0.77, length: 1.03}
ball: {diameter: 0.04, speed: [0.5, 1.5], colour: red}
rover: {length: 0.19, width: 0.05, marker_spacing: 0.12, marker_colour: blue}
camera:
  perception: colour
  corners: {far_left: [0, 599], far_right: [0, 0], near_right: [799, 0], near_left: [799, 599]}
motors: {kind: twist_stamped, max_speed: 0.9}
