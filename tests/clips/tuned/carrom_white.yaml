# source: github umartechboy/PhysTrack, 0a66fcd, GPL-2.0
# clip: carrom_glare.mp4
version: 1
field: {width: 0.53, length: 0.71}
ball: {diameter: 0.04, speed: [0.5, 1.5], colour: white}
rover: {length: 0.13, width: 0.05, marker_spacing: 0.08, marker_colour: blue}
camera:
  perception: colour
  corners: {far_left: [0, 239], far_right: [0, 0], near_right: [319, 0], near_left: [319, 239]}
motors: {kind: twist_stamped, max_speed: 0.9}
