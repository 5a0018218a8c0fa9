# SPDX-License-Identifier: GPL-2.0-or-later
# Fails a pull request that brings in false sharing, and marks the lines in the review.
# Copy it to .github/workflows/memc2c.yml, and adapt the steps "Build" and "Check".
# Set the repository variable MEMC2C_TARBALL to the address of a tarball of memc2c's source.
name: memc2c

on:
  pull_request:
  push:
    branches: [main]

permissions:
  actions: read
  contents: read
  security-events: write

jobs:
  false-sharing:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4

      - name: Install memc2c
        working-directory: ${{ runner.temp }}
        env:
          MEMC2C_TARBALL: ${{ vars.MEMC2C_TARBALL }}
        run: |
          curl --fail --location --output memc2c.tar.gz "${MEMC2C_TARBALL:?set this repository variable}"
          mkdir memc2c
          tar -xf memc2c.tar.gz -C memc2c --strip-components=1
          memc2c/bootstrap install-packages
          memc2c/bootstrap
          sudo make -C memc2c/build install
          sudo sysctl kernel.perf_event_paranoid=2

      # Fields and lines are named from debug information.
      - name: Build
        run: make CFLAGS='-O2 -g' benchmark

      - name: Check
        run: |
          status=0
          memc2c check --threshold 5% --sarif memc2c.sarif ./benchmark || status=$?
          if [ "$status" != 2 ]; then
            memc2c report --html memc2c.html
          fi
          if [ "$status" = 3 ]; then
            echo "::warning::memc2c was inconclusive"
            exit 0
          fi
          exit "$status"

      - name: Mark the findings in the code
        if: ${{ !cancelled() && hashFiles('memc2c.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: memc2c.sarif
          category: memc2c

      - name: Keep the page
        if: ${{ !cancelled() && hashFiles('memc2c.html') != '' }}
        uses: actions/upload-artifact@v4
        with:
          name: memc2c-report
          path: memc2c.html
