name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.6
      - name: Check the tag against the version
        run: test "$(deno run -q -P main.ts --version)" = "harness-subagent ${GITHUB_REF_NAME#v}"
      - run: deno task bundle
      - run: deno task compile
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist

  test:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, file: linux-x64 }
          - { os: ubuntu-24.04-arm, file: linux-arm64 }
          - { os: macos-15-intel, file: darwin-x64 }
          - { os: macos-latest, file: darwin-arm64 }
          - { os: windows-latest, file: windows-x64.exe }
          - { os: windows-11-arm, file: windows-arm64.exe }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.6
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - if: runner.os != 'Windows'
        run: chmod +x dist/harness-subagent-*
      - run: deno test --allow-all --no-check --parallel tests/e2e
        env:
          HARNESS_SUBAGENT_TEST_COMMAND: >-
            [${{ toJSON(format('{0}/dist/harness-subagent-{1}', github.workspace, matrix.file)) }}]

  publish:
    needs: test
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
