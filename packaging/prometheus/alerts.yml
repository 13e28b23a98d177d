# Alerts for `pintrace serve`. List this file under rule_files, and scrape with the job name "pintrace".
groups:
  - name: pintrace-services
    rules:
      - alert: PintraceAllCarriersHeld
        expr: pintrace_carriers_held >= (pintrace_carriers > 0)
        for: 30s
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.process }} on {{ $labels.instance }} has no carrier left to run its threads"
          description: "Run `sudo pintrace dump -p {{ $labels.pid }}` there to see who holds them."

      - alert: PintraceCarrierStuck
        expr: pintrace_oldest_hold_seconds > 60 unless pintrace_carriers_held >= pintrace_carriers
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.process }} on {{ $labels.instance }} has had a carrier held for {{ $value | humanizeDuration }}
          description: "Run `sudo pintrace dump -p {{ $labels.pid }}` there to see who holds it."

      - alert: PintraceCarriersOftenHeld
        expr: >-
          sum without (type, operation, cause) (rate(pintrace_event_duration_seconds_sum{type=~"pinned|blocked|busy"}[5m]))
          / (pintrace_carriers > 0) > 0.25
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.process }} on {{ $labels.instance }} has its carriers held {{ $value | humanizePercentage }} of the time
          description: "Run `go tool pprof -top -cum http://{{ $labels.instance }}/debug/pprof/pins` to see where."

      # A stall that ends between two scrapes shows in no gauge.
      - alert: PintraceStalled
        expr: increase(pintrace_stalls_total[10m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "A process on {{ $labels.instance }} was {{ $labels.verdict }} for a second or more"
          description: "The log of pintrace names the culprit, and the dump if one was saved."

  # Silence means something only while these are quiet.
  - name: pintrace-itself
    rules:
      - alert: PintraceNotWatching
        expr: up{job="pintrace"} == 0 or pintrace_update_age_seconds > 30
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "pintrace on {{ $labels.instance }} is down, or its values are stale"
          description: "Look at its log, and restart it."

      - alert: PintraceLosingEvents
        expr: increase(pintrace_events_lost_total[10m]) > 0 or increase(pintrace_processes_missed_total[10m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "pintrace on {{ $labels.instance }} loses events, so its counts are too low"
          description: >-
            If pintrace_events_lost_total rose, raise --threshold or --buffer-size. If pintrace_processes_missed_total
            rose, new processes ran before pintrace had attached.

      - alert: PintraceCannotWrite
        expr: increase(pintrace_write_failures_total[10m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "pintrace on {{ $labels.instance }} could not write a {{ $labels.file }}"
          description: "Its log says why. Most likely the disk is full."
