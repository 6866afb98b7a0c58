name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          # One test runs 0.1.0, out of the history.
          fetch-depth: 0
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.6
      - name: Allow the user namespaces that the tests and codex's sandbox need
        if: runner.os == 'Linux'
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: deno install --frozen
      - run: deno fmt --check
      - run: deno lint
      - run: deno check main.ts scripts
      - run: deno task test
      - run: deno task test:real
      - if: runner.os == 'Linux'
        run: deno task soak --runs 40
      - if: runner.os == 'Linux'
        run: deno task test:builds
