# source: github BobLoblawsLawBomb/edbv, 54addcc0fd58815994f7a8defd948953dd4bc57a, Abgabe/testcases/testvideo_poor_2.mp4, no licence file
# clip: snooker_white.mp4
version: 1
field: {width: 1.78, length: 3.56}
ball: {diameter: 0.058, speed: [0.5, 1.5], colour: white}
rover: {length: 0.26, width: 0.120, marker_spacing: 0.160, marker_colour: magenta}
camera:
  perception: colour
  corners: {far_left: [146, 44], far_right: [360, 44], near_right: [393, 314], near_left: [118, 314]}
motors: {kind: twist_stamped, max_speed: 0.9}
