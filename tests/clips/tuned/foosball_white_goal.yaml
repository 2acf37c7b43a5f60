# source: github fwaszkie-volvo/FoosballTracker, af7aae619f29dc9c36a267203a0c3512b10c45c9, Tests/test_files/test_goal_scored.mp4, no licence file
# clip: foosball_white_goal.mp4
version: 1
field: {width: 0.68, length: 1.2}
ball: {diameter: 0.039, speed: [0.5, 1.5], colour: white}
rover: {length: 0.2, width: 0.092, marker_spacing: 0.123, marker_colour: magenta}
camera:
  perception: colour
  corners: {far_left: [15, 648], far_right: [35, 100], near_right: [1199, 10], near_left: [1199, 668]}
motors: {kind: twist_stamped, max_speed: 0.9}
