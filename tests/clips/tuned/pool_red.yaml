# source: github Rex-Lapis/PoolPredictor, 805e0f5d7cbd42c292ab7e7488ab42d8bed810f6, clips/2019_PoolChamp_Clip5.mp4, no licence file
# clip: pool_red.mp4
version: 1
field: {width: 1.27, length: 2.54}
ball: {diameter: 0.059, speed: [0.5, 1.5], colour: red}
rover: {length: 0.26, width: 0.120, marker_spacing: 0.160, marker_colour: lime}
camera:
  perception: colour
  corners: {far_left: [1641, 188], far_right: [1641, 845], near_right: [303, 845], near_left: [303, 188]}
motors: {kind: twist_stamped, max_speed: 0.9}
