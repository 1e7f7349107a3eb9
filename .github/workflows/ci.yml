name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable && rustup default stable
      # Ubuntu forbids perf events by default, and the tests of the real system calls would skip.
      - run: sudo sysctl kernel.perf_event_paranoid=2
      - run: .ci/run
