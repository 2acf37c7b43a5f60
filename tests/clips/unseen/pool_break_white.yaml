# source: github james-ecd/pool-ball-tracker, 23a8a2463e96a95a6d753db061ae0004fa8ef542, resources/video-1531832402.mp4, no licence file
# clip: pool_break_white.mp4
version: 1
field: {width: 0.91, length: 1.83}
ball: {diameter: 0.057, speed: [0.5, 1.5], colour: white}
rover: {length: 0.26, width: 0.120, marker_spacing: 0.160, marker_colour: lime}
camera:
  perception: colour
  corners: {far_left: [112, 570], far_right: [81, 63], near_right: [1112, 84], near_left: [1073, 574]}
motors: {kind: twist_stamped, max_speed: 0.9}
