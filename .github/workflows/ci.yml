name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  CARGO_INCREMENTAL: 0

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, windows-2022]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@stable
        with:
          components: clippy, rustfmt
      - uses: Swatinem/rust-cache@v2
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: cargo fmt --all --check
      - run: cargo clippy --locked --workspace --all-targets -- -D warnings
      - run: cargo test --locked
      - name: The window
        if: runner.os == 'Linux'
        run: |
          sudo .ci/install weston xvfb xdotool libgl1 libegl1 libgl1-mesa-dri libxkbcommon-x11-0 libxcursor1 libxi6 libx11-xcb1
          cargo test --locked --test window -- --ignored --skip gpu
      - name: The Python package
        if: runner.os == 'Linux'
        run: |
          cargo build --locked --workspace --lib --test cli
          .ci/python
          target/python/bin/ruff check
          target/python/bin/ruff format --check
          git ls-files -z '*.py' | xargs -0 target/python/bin/mypy

  install:
    name: Package with the oldest supported Rust
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@1.92
      - run: cargo package --locked --workspace
      - run: cargo check --locked --no-default-features
      - run: tools/package "$RUNNER_TEMP/release"
      - name: Run every scene from an empty folder
        run: |
          tar -C "$RUNNER_TEMP" -xf "$RUNNER_TEMP"/release/swarmfloor-*.tar.gz
          rm -rf "${GITHUB_WORKSPACE:?}"/*
          cd "$(mktemp -d)"
          for scene in swarm fleet boids nbody lab; do
            "$RUNNER_TEMP"/swarmfloor-*/bin/swarmfloor run --scene "$scene" --steps 5
          done
      - name: Install the wheel, with nothing but NumPy
        run: |
          cd "$(mktemp -d)"
          python3 -m venv env
          env/bin/pip install "$RUNNER_TEMP"/release/swarmfloor-*-abi3-*.whl
          env/bin/python -c 'import swarmfloor; it = swarmfloor.Simulation(); it.step(5); print(it.state())'
