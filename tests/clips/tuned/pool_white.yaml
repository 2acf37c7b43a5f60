# source: github FedericoPivotto/billiard-video-analysis, 621c404d3e45901b1752cf192c8e7c1e067a3e05, dataset/game1_clip1/game1_clip1.mp4, MIT
# clip: pool_white.mp4
version: 1
field: {width: 1.27, length: 2.54}
ball: {diameter: 0.062, speed: [0.5, 1.5], colour: ivory}
rover: {length: 0.26, width: 0.120, marker_spacing: 0.160, marker_colour: magenta}
camera:
  perception: colour
  corners: {far_left: [168, 465], far_right: [168, 118], near_right: [859, 118], near_left: [859, 465]}
motors: {kind: twist_stamped, max_speed: 0.9}
