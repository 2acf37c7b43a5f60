# source: github hannanmustajab/2D-Billiard-Ball-Tracking-Using-Kalman-Filter., 5913e75e0a8cff0c72bbbd308e96c81f745343a3, videos/ball4.mov, no licence file
# clip: pool_bank_orange.mov
version: 1
field: {width: 0.92, length: 1.88}
ball: {diameter: 0.087, speed: [0.5, 1.5], colour: orange}
rover: {length: 0.26, width: 0.120, marker_spacing: 0.160, marker_colour: magenta}
camera:
  perception: colour
  corners: {far_left: [19, 26], far_right: [313, 26], near_right: [310, 594], near_left: [19, 594]}
motors: {kind: twist_stamped, max_speed: 0.9}
