# Alerts for `pintrace serve`. List this file under rule_files, and scrape with the job name "pintrace".
groups:
  # These leave the line out of their labels, since a change of it would start their wait anew.
  - name: pintrace-verdicts
    rules:
      - alert: PintraceDeadlocked
        expr: max without (function, line) (pintrace_verdict{verdict="deadlocked"})
        labels:
          severity: critical
        annotations: &verdict
          summary: >-
            {{ with printf "pintrace_process_info{instance=%q, pid=%q, program!=''}" $labels.instance $labels.pid | query -}}
            {{ (first .).Labels.program }}{{ else }}{{ $labels.process }}{{ end }}
            on {{ $labels.instance }} is {{ $labels.verdict }}
            {{- range printf "pintrace_verdict{instance=%q, pid=%q, function!=''}" $labels.instance $labels.pid | query }}
            at {{ .Labels.function }}{{ with .Labels.line }} ({{ . }}){{ end }}{{ end }}
          description: "Run `sudo pintrace dump -p {{ $labels.pid }}` there, or read the log of pintrace, to see why."

      - alert: PintraceStarved
        expr: max without (function, line) (pintrace_verdict{verdict="starved"})
        for: 30s
        labels:
          severity: critical
        annotations: *verdict

      - alert: PintraceStuck
        expr: max without (function, line) (pintrace_verdict{verdict="stuck"})
        for: 30s
        labels:
          severity: critical
        annotations: *verdict

      - alert: PintracePaused
        expr: max without (function, line) (pintrace_verdict{verdict="paused"})
        for: 30s
        labels:
          severity: critical
        annotations: *verdict

      - alert: PintraceContended
        expr: max without (function, line) (pintrace_verdict{verdict="contended"})
        for: 2m
        labels:
          severity: warning
        annotations: *verdict

      - alert: PintraceThrottled
        expr: max without (function, line) (pintrace_verdict{verdict="throttled"})
        for: 2m
        labels:
          severity: warning
        annotations: *verdict

      - alert: PintraceSaturated
        expr: max without (function, line) (pintrace_verdict{verdict="saturated"})
        for: 2m
        labels:
          severity: warning
        annotations: *verdict

  - name: pintrace-services
    rules:
      - alert: PintraceAllCarriersHeld
        expr: pintrace_carriers_held >= (pintrace_carriers > 0)
        for: 30s
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ $labels.process }} on {{ $labels.instance }} has no carrier left to run its threads
            {{- range printf "topk(1, pintrace_site_carriers_held{instance=%q, pid=%q})" $labels.instance $labels.pid | query }},
            and is held most at {{ .Labels.function }}{{ with .Labels.line }} ({{ . }}){{ end }}{{ end }}
          description: "Run `sudo pintrace dump -p {{ $labels.pid }}` there to see who holds them."

      - alert: PintraceCarrierStuck
        expr: pintrace_oldest_hold_seconds > 60 unless pintrace_carriers_held >= pintrace_carriers
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.process }} on {{ $labels.instance }} has had a carrier held for {{ $value | humanizeDuration }}
            {{- range printf "topk(1, pintrace_site_carriers_held{instance=%q, pid=%q})" $labels.instance $labels.pid | query }},
            and is held most at {{ .Labels.function }}{{ with .Labels.line }} ({{ . }}){{ end }}{{ end }}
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
            {{- range printf "topk(1, pintrace_site_carriers_held{instance=%q, pid=%q})" $labels.instance $labels.pid | query }},
            most of all at {{ .Labels.function }}{{ with .Labels.line }} ({{ . }}){{ end }}{{ end }}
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

      - alert: PintraceCannotTell
        expr: max without (function, line) (pintrace_verdict{verdict="unknown"})
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "pintrace on {{ $labels.instance }} cannot read all of {{ $labels.process }}, so it may miss a hang"
          description: "Run `sudo pintrace dump -p {{ $labels.pid }}` there to see what is not checked."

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
