# source: github LukasSeglias/billiard-ai, 2f79c864e299c6db8e76deb91b257e1fea718368, test/billiard_search/videos/null_grad_stoss_1_0003_0009.mp4, no licence file
# clip: billiard_hit_red.mp4
version: 1
field: {width: 0.94, length: 1.88}
ball: {diameter: 0.054, speed: [0.5, 1.5], colour: red}
rover: {length: 0.26, width: 0.120, marker_spacing: 0.160, marker_colour: lime}
camera:
  perception: colour
  corners: {far_left: [1183, 81], far_right: [1183, 635], near_right: [63, 646], near_left: [59, 78]}
motors: {kind: twist_stamped, max_speed: 0.9}
