# For promtool test rules.
rule_files: [../../examples/prometheus/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'idgen_findings{code="partition_missing", level="failure"}', values: 1+0x80}
      - {series: 'idgen_findings{code="node_moved", level="warning"}', values: 1+0x80}
      - {series: 'idgen_findings{code="feed_stalled", level="warning"}', values: 1+0x80}
      - {series: 'idgen_findings{code="key_in_future", level="warning"}', values: 1+0x80}
      - {series: 'idgen_findings{code="standby", level="warning"}', values: 1+0x80}
      - {series: 'idgen_findings{code="key_ahead_of_mark", level="advice"}', values: 1+0x80}
      - {series: 'idgen_health_failing{instance="gone"}', values: 0+0x30}
      - {series: 'idgen_health_failing{instance="here"}', values: 0+0x80}
    promql_expr_test:
      - expr: count by (alertname, code) (ALERTS{alertstate="firing"})
        eval_time: 1m
        exp_samples:
          - {labels: '{alertname="IdgenFailure", code="partition_missing"}', value: 1}
      - expr: count by (alertname, code, instance) (ALERTS{alertstate="firing"})
        eval_time: 75m
        exp_samples:
          - {labels: '{alertname="IdgenFailure", code="partition_missing"}', value: 1}
          - {labels: '{alertname="IdgenDuplicatesPossible", code="node_moved"}', value: 1}
          - {labels: '{alertname="IdgenStalled", code="feed_stalled"}', value: 1}
          - {labels: '{alertname="IdgenNeedsAttention", code="key_in_future"}', value: 1}
          - {labels: '{alertname="IdgenNotChecked", instance="gone"}', value: 1}
