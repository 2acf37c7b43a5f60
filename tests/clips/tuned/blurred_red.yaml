# source: github GuenterQuast/ppBilliard, GPL-3.0
# clip: handrolled_blur.webm
version: 1
field: {width: 0.27, length: 0.48}
ball: {diameter: 0.04, speed: [0.5, 1.5], colour: salmon}
rover: {length: 0.07, width: 0.05, marker_spacing: 0.04, marker_colour: blue}
camera:
  perception: colour
  corners: {far_left: [0, 1079], far_right: [0, 0], near_right: [1919, 0], near_left: [1919, 1079]}
motors: {kind: twist_stamped, max_speed: 0.9}
