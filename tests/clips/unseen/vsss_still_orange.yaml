# source: github robocin/vss-vision, c3c4e7b7dee351e94ccda1a8ba35ee58cab1aa48, videos/old_pattern_circle.mp4, GPL-3.0 (added in a later commit)
# clip: vsss_still_orange.mp4
version: 1
field: {width: 1.3, length: 1.5}
ball: {diameter: 0.042, speed: [0.5, 1.5], colour: orange}
rover: {length: 0.26, width: 0.120, marker_spacing: 0.160, marker_colour: magenta}
camera:
  perception: colour
  corners: {far_left: [345, 618], far_right: [343, 48], near_right: [980, 38], near_left: [990, 608]}
motors: {kind: twist_stamped, max_speed: 0.9}
