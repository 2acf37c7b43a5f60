# source: github fwaszkie-volvo/FoosballTracker, e440d2cdd39adcb7b9358366ee3ebf180ee962d0, Tests/test_files/test_video_trimmed.mp4, no licence file
# clip: foosball_white_slow.mp4
version: 1
field: {width: 0.68, length: 1.2}
ball: {diameter: 0.039, speed: [0.5, 1.5], colour: white}
rover: {length: 0.2, width: 0.092, marker_spacing: 0.123, marker_colour: magenta}
camera:
  perception: colour
  corners: {far_left: [15, 648], far_right: [35, 100], near_right: [1199, 10], near_left: [1199, 668]}
motors: {kind: twist_stamped, max_speed: 0.9}
