image: hall.pgm
mode: scale
resolution: 0.25
origin: [-2.0, 1.5, 0.5]
negate: 0
occupied_thresh: 0.65
free_thresh: 0.196
