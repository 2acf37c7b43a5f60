# source: github RoBorregos/VSSS-2019-legacy, 19c6ded, GPL-3.0
# clip: vsss_arms_no_ball.mp4
version: 1
field: {width: 1.29, length: 1.47}
ball: {diameter: 0.04, speed: [0.5, 1.5], colour: orange}
rover: {length: 0.32, width: 0.05, marker_spacing: 0.19, marker_colour: blue}
camera:
  perception: colour
  corners: {far_left: [75, 458], far_right: [75, 4], near_right: [586, 4], near_left: [592, 448]}
motors: {kind: twist_stamped, max_speed: 0.9}
