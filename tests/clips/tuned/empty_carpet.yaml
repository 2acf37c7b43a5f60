# source: github smart-football-table/smart-football-table-detection, 682ccc3, LGPL-2.1
# clip: streak_no_ball.avi
version: 1
field: {width: 0.69, length: 0.91}
ball: {diameter: 0.04, speed: [0.5, 1.5], colour: yellow}
rover: {length: 0.17, width: 0.05, marker_spacing: 0.10, marker_colour: blue}
camera:
  perception: colour
  corners: {far_left: [0, 479], far_right: [0, 0], near_right: [639, 0], near_left: [639, 479]}
motors: {kind: twist_stamped, max_speed: 0.9}
