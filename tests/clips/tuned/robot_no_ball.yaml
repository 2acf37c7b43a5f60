# source: github jarulsamy/robotTracking, 9ae711b14da6eb633e3bbc77b192b0f91099b2e4, tensorflow/stream1.mp4, GPL-3.0
# clip: robot_no_ball.mp4
version: 1
field: {width: 0.45, length: 0.6}
ball: {diameter: 0.04, speed: [0.5, 1.5], colour: orange}
rover: {length: 0.14, width: 0.064, marker_spacing: 0.086, marker_colour: lime}
camera:
  perception: colour
  corners: {far_left: [0, 479], far_right: [0, 0], near_right: [639, 0], near_left: [639, 479]}
motors: {kind: twist_stamped, max_speed: 0.9}
