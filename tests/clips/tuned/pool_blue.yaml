# source: github Rex-Lapis/PoolPredictor, 01af960225750e2a3d2a9a32c89b580a6e5f8034, clips/2019_PoolChamp_Clip16.mp4, no licence file
# clip: pool_blue.mp4
version: 1
field: {width: 1.27, length: 2.54}
ball: {diameter: 0.06, speed: [0.5, 1.5], colour: mediumblue}
rover: {length: 0.26, width: 0.120, marker_spacing: 0.160, marker_colour: magenta}
camera:
  perception: colour
  corners: {far_left: [1641, 188], far_right: [1641, 845], near_right: [303, 845], near_left: [303, 188]}
motors: {kind: twist_stamped, max_speed: 0.9}
