# For postgres_exporter --extend.query-path. Its role needs SELECT on the tables whose keys are to be checked.
idgen:
  query: >-
    SELECT code, severity AS level, coalesce(object, '') AS object, count(*) AS findings
    FROM idgen_check() GROUP BY 1, 2, 3
  cache_seconds: 60
  metrics:
    - code: {usage: LABEL}
    - level: {usage: LABEL}
    - object: {usage: LABEL}
    - findings: {usage: GAUGE, description: Rows of idgen_check()}

idgen_health:
  query: SELECT (status = 'failing')::int AS failing, clock_offset_ms / 1000.0 AS clock_offset_seconds FROM idgen_health()
  metrics:
    - failing: {usage: GAUGE, description: 1 if a generator would raise an error now}
    - clock_offset_seconds: {usage: GAUGE, description: How far the newest ID is ahead of the clock}

# The plain-SQL edition has no counters: leave this one out there.
idgen_stats:
  query: >-
    SELECT format, ids_generated AS ids_total, sequence_overflows AS sequence_overflows_total,
           clock_drift_events AS clock_drift_events_total, wait_ms / 1000 AS wait_seconds_total
    FROM idgen_stats
  metrics:
    - format: {usage: LABEL}
    - ids_total: {usage: COUNTER, description: IDs generated}
    - sequence_overflows_total: {usage: COUNTER, description: Calls that found their tick used up}
    - clock_drift_events_total: {usage: COUNTER, description: Calls that found the clock behind}
    - wait_seconds_total: {usage: COUNTER, description: Time spent waiting for the clock}
