# source: github DarwinsBuddy/foosball-ai, 43cccddc2748f26e9ce18e80b4b8ad4ad677b6e5, tests/assets/goal5.mp4, CC-BY-NC-SA-4.0
# clip: foosball_yellow.mp4
version: 1
field: {width: 0.68, length: 1.2}
ball: {diameter: 0.036, speed: [0.5, 1.5], colour: yellow}
rover: {length: 0.2, width: 0.092, marker_spacing: 0.123, marker_colour: magenta}
camera:
  perception: colour
  corners: {far_left: [1332, 212], far_right: [1322, 680], near_right: [495, 660], near_left: [510, 195]}
motors: {kind: twist_stamped, max_speed: 0.9}
