# source: github Harryhaha/Pool_Tracking-UNSW_Computer_Vision, e6dc245cec3237c36efda545f94427547d3882af, videoFolder/clip3.mp4, no licence file
# clip: pool_cctv_dark_green.mp4
version: 1
field: {width: 1.27, length: 2.54}
ball: {diameter: 0.06, speed: [0.5, 1.5], colour: darkgreen}
rover: {length: 0.26, width: 0.120, marker_spacing: 0.160, marker_colour: magenta}
camera:
  perception: colour
  corners: {far_left: [600, 22], far_right: [925, 22], near_right: [1020, 697], near_left: [505, 695]}
motors: {kind: twist_stamped, max_speed: 0.9}
