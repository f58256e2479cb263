coordinate_system: reference_image
name: hall
levels:
  ground:
    elevation: 0
    drawing: {filename: hall.png}
    vertices:
      - [0, 0, 0, ""]
      - [120, 0, 0, ""]
      - [120, 80, 0, ""]
      - [0, 80, 0, ""]
      - [60, 0, 0, ""]
      - [60, 30, 0, ""]
      - [60, 55, 0, ""]
      - [60, 80, 0, ""]
      - [15, 15, 0, shelf, {pickup_dispenser: [1, shelf]}]
      - [15, 65, 0, dock, {is_charger: [4, true], is_parking_spot: [4, true]}]
      - [40, 65, 0, bay, {is_parking_spot: [4, true]}]
      - [40, 15, 0, ""]
    walls:
      - [0, 1, {}]
      - [1, 2, {}]
      - [2, 3, {}]
      - [3, 0, {}]
      - [4, 5, {}]
      - [6, 7, {}]
    doors:
      - [5, 6, {name: [1, door]}]
    floors:
      - vertices: [0, 1, 2, 3]
    lanes:
      - [8, 9, {bidirectional: [4, true]}]
      - [11, 10, {bidirectional: [4, false], speed_limit: [3, 0.2]}]
    measurements:
      - [0, 1, {distance: [3, 6]}]
    fiducials:
      - [0, 0, a]
      - [120, 80, b]
    models:
      - {model_name: Desk, x: 30, y: 40}
  upper:
    elevation: 4
    vertices:
      - [210, 20, 0, ""]
      - [210, 260, 0, ""]
      - [50, 260, 0, ""]
      - [50, 20, 0, ""]
      - [180, 50, 0, desk, {dropoff_ingestor: [1, desk]}]
      - [60, 30, 0, ""]
      - [90, 30, 0, ""]
      - [90, 60, 0, ""]
    walls:
      - [0, 1, {}]
      - [1, 2, {}]
      - [2, 3, {}]
      - [3, 0, {}]
    floors:
      - vertices: [0, 1, 2, 3]
    holes:
      - vertices: [5, 6, 7]
    fiducials:
      - [210, 20, a]
      - [50, 260, b]
lifts:
  hoist:
    reference_floor_name: ground
    x: 100
    y: 20
    yaw: 0
    width: 1.4
    depth: 1.2
    doors:
      front: {x: 0, y: -0.6, width: 1, motion_axis_orientation: 0}
    level_doors:
      ground: [front]
      upper: [front]
