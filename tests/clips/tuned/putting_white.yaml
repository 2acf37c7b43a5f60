# source: github alleexx/cam-putting-py, ae99086e8629c6ce00af248d970f7b706d702413, videos/putting2-2.mp4, GPL-3.0
# clip: putting_white.mp4
version: 1
field: {width: 0.21, length: 0.56}
ball: {diameter: 0.043, speed: [0.5, 1.5], colour: white}
rover: {length: 0.06, width: 0.028, marker_spacing: 0.037, marker_colour: magenta}
camera:
  perception: colour
  corners: {far_left: [0, 995], far_right: [0, 280], near_right: [1919, 310], near_left: [1919, 1030]}
motors: {kind: twist_stamped, max_speed: 0.9}
