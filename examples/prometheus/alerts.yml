# Alerts on the metrics of queries.yml. docs/operating.md explains the codes. Advice raises no alert, and neither does
# being a standby. To silence one problem, match its labels code and object.
groups:
  - name: idgen
    rules:
      - alert: IdgenFailure
        expr: idgen_findings{level="failure"} > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.code }} on {{ $labels.instance }}: {{ $labels.object }}"
          description: Inserts or a feed fail now, or IDs can repeat. SELECT * FROM idgen_check() says what to do.

      - alert: IdgenDuplicatesPossible
        expr: idgen_findings{level="warning", code=~"node_moved|node_default|node_shared|key_ahead_of_mark|mark_writable|sequence_altered"} > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.code }} on {{ $labels.instance }}: {{ $labels.object }}"
          description: Something that keeps IDs apart is missing. SELECT * FROM idgen_check() says what to do.

      - alert: IdgenStalled
        expr: idgen_findings{level="warning", code=~"clock_behind|standby_stalled|lease_expiring|feed_stalled"} > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.code }} on {{ $labels.instance }}: {{ $labels.object }}"
          description: This usually passes by itself, and has not. SELECT * FROM idgen_check() says what to do.

      # All other warnings, so also those that a later release adds.
      - alert: IdgenNeedsAttention
        expr: >-
          idgen_findings{level="warning", code!="standby",
            code!~"node_moved|node_default|node_shared|key_ahead_of_mark|mark_writable|sequence_altered",
            code!~"clock_behind|standby_stalled|lease_expiring|feed_stalled"} > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.code }} on {{ $labels.instance }}: {{ $labels.object }}"
          description: SELECT * FROM idgen_check() says what to do.

      - alert: IdgenNotChecked
        expr: idgen_health_failing offset 1h unless idgen_health_failing
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has stopped reporting on idgen"
          description: No other alert can fire for it. See the exporter's log.
