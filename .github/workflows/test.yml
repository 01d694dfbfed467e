---
name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        part: [all, default, daytwo, sharing, fabric, failover, install, virtual]
        ansible: [""]
        include:
          - { part: all, ansible: 2.18.19 }
          - { part: all, ansible: 2.22.0 }
          - { part: python39, ansible: "" }
    env:
      LAB_ANSIBLE: ${{ matrix.ansible }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # daytwo upgrades from the first release
      - uses: actions/setup-python@v5
        with:
          python-version: |
            3.9
            3.13
      - run: bin/test ${{ matrix.part }}
