# source: github AidasVaiksnoras/Foosball2text, 786ab4b9efa27a6a1a5093492f73bb182f202b39, Foosball2text/sample.avi, no licence file
# clip: foosball_handheld.avi
version: 1
field: {width: 0.68, length: 1.2}
ball: {diameter: 0.039, speed: [0.5, 1.5], colour: orangered}
rover: {length: 0.2, width: 0.092, marker_spacing: 0.123, marker_colour: magenta}
camera:
  perception: colour
  corners: {far_left: [0, 719], far_right: [0, 75], near_right: [1130, 0], near_left: [1200, 660]}
motors: {kind: twist_stamped, max_speed: 0.9}
