name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    name: ${{ matrix.command }}
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      image: debian:12
      options: --init
    strategy:
      fail-fast: false
      matrix:
        command:
          - scripts/lint
          - scripts/test --pg 14
          - scripts/test --pg 15
          - scripts/test --pg 16
          - scripts/test --pg 17
          - scripts/test --pg 18
          - scripts/test --pg 18 install update upgrade
    steps:
      # Without git, the next step would download an archive instead of cloning.
      - run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates git
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0  # The tests build the earlier releases.
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      # Debian 12 has PostgreSQL 15. The scripts fetch the others from conda-forge.
      - uses: mamba-org/setup-micromamba@v3
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: ${{ matrix.command }}

  arm64:
    runs-on: ubuntu-24.04-arm
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
      - run: scripts/test core regress server faults

  macos:
    runs-on: macos-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v6
      - run: |
          brew install postgresql@18
          echo "$(brew --prefix postgresql@18)/bin" >>"$GITHUB_PATH"
      - run: make -j 3 install
      - run: |
          initdb -D "$RUNNER_TEMP/data"
          pg_ctl -D "$RUNNER_TEMP/data" -l "$RUNNER_TEMP/log" start
          make installcheck || { cat regression.diffs; exit 1; }

  alpine:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    container:
      image: postgres:18-alpine
    steps:
      - run: apk add --no-cache g++ git make
      - uses: actions/checkout@v6
      - run: make -j 4 install
      - run: |
          su postgres -c 'initdb -D /tmp/data && pg_ctl -D /tmp/data -l /tmp/log start'
          PGUSER=postgres make installcheck || { cat regression.diffs; exit 1; }

  image:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        postgres: [14, 15, 16, 17, 18]
    steps:
      - uses: actions/checkout@v6
      - run: docker build --build-arg POSTGRES_TAG=${{ matrix.postgres }} -t postgres-idgen .
      - name: Make a table with a generated key
        run: |
          docker run -d --name server -e POSTGRES_HOST_AUTH_METHOD=trust postgres-idgen
          until docker exec server pg_isready -h 127.0.0.1; do sleep 1; done
          docker exec server psql -U postgres -v ON_ERROR_STOP=1 \
            -c 'CREATE EXTENSION idgen' \
            -c 'CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_nextval())' \
            -c 'INSERT INTO orders DEFAULT VALUES RETURNING id'
