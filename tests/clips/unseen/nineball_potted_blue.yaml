# source: github PubohH/Billiard-Ball-Tracking, 2ce5eb04720fe50ced8f01da9e741255369bc7b8, poolTest2.mp4, no licence file
# clip: nineball_potted_blue.mp4
version: 1
field: {width: 1.27, length: 2.54}
ball: {diameter: 0.058, speed: [0.5, 1.5], colour: blue}
rover: {length: 0.26, width: 0.120, marker_spacing: 0.160, marker_colour: magenta}
camera:
  perception: colour
  corners: {far_left: [74, 975], far_right: [75, 100], near_right: [1823, 107], near_left: [1823, 971]}
motors: {kind: twist_stamped, max_speed: 0.9}
