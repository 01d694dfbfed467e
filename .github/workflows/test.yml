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
    timeout-minutes: 40
    strategy:
      matrix:
        part: [all, daytwo]
    steps:
      - uses: actions/checkout@v4
      - run: bin/test ${{ matrix.part }}
