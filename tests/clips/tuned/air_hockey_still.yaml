# source: github Cooper-Brown/Air-Hockey-Robot-Computer-Vision-Code, 0d59ac397809566730e1d09c1797ac16a5c0bc22, build/MyVideo.avi, no licence file
# clip: air_hockey_still.avi
version: 1
field: {width: 0.75, length: 1.5}
ball: {diameter: 0.064, speed: [0.5, 1.5], colour: turquoise}
rover: {length: 0.22, width: 0.101, marker_spacing: 0.135, marker_colour: magenta}
camera:
  perception: colour
  corners: {far_left: [632, 50], far_right: [630, 330], near_right: [28, 318], near_left: [30, 38]}
motors: {kind: twist_stamped, max_speed: 0.9}
