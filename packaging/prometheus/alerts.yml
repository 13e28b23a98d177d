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
            {{ with printf "pintrace_process_info{instance=%q, pid=%q}" $labels.instance $labels.pid | query -}}
            {{ with (first .).Labels }}{{ or .program .process }}{{ with .pod }} in pod {{ . }}{{ end }}{{ end }}
            {{- else }}{{ $labels.process }}{{ end }}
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

  # One outage pages once, so these are quiet about a process that the critical alerts above cover.
  - name: pintrace-services
    rules:
      - record: pintrace:outage
        expr: max without (verdict, function, line) (pintrace_verdict{verdict=~"deadlocked|starved|stuck|paused"})

      - alert: PintraceAllCarriersHeld
        expr: pintrace_carriers_held >= (pintrace_carriers > 0) unless pintrace:outage
        for: 30s
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ with printf "pintrace_process_info{instance=%q, pid=%q}" $labels.instance $labels.pid | query -}}
            {{ with (first .).Labels }}{{ or .program .process }}{{ with .pod }} in pod {{ . }}{{ end }}{{ end }}
            {{- else }}{{ $labels.process }}{{ end }}
            on {{ $labels.instance }} has no carrier left to run its threads
            {{- range printf "topk(1, pintrace_site_carriers_held{instance=%q, pid=%q})" $labels.instance $labels.pid | query }},
            and is held most at {{ .Labels.function }}{{ with .Labels.line }} ({{ . }}){{ end }}{{ end }}
          description: "Run `sudo pintrace dump -p {{ $labels.pid }}` there to see who holds them."

      - alert: PintraceCarrierStuck
        expr: pintrace_oldest_hold_seconds > 60 unless pintrace_carriers_held >= pintrace_carriers unless pintrace:outage
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ with printf "pintrace_process_info{instance=%q, pid=%q}" $labels.instance $labels.pid | query -}}
            {{ with (first .).Labels }}{{ or .program .process }}{{ with .pod }} in pod {{ . }}{{ end }}{{ end }}
            {{- else }}{{ $labels.process }}{{ end }}
            on {{ $labels.instance }} has had a carrier held for {{ $value | humanizeDuration }}
            {{- range printf "topk(1, pintrace_site_carriers_held{instance=%q, pid=%q})" $labels.instance $labels.pid | query }},
            and is held most at {{ .Labels.function }}{{ with .Labels.line }} ({{ . }}){{ end }}{{ end }}
          description: "Run `sudo pintrace dump -p {{ $labels.pid }}` there to see who holds it."

      # Pins and blocked calls of any length count, and computing that passes the busy threshold.
      - alert: PintraceCarriersOftenHeld
        expr: >-
          sum without (state, type, operation, cause) (
            rate(pintrace_carrier_seconds_total{state=~"pinned|blocked"}[5m])
            or rate(pintrace_event_duration_seconds_sum{type="busy"}[5m])
          ) / (pintrace_carriers > 0) > 0.25
          unless on (instance, pid) last_over_time(ALERTS{alertname=~"Pintrace.+", severity="critical", alertstate="firing"}[5m])
          unless pintrace_oldest_hold_seconds > 60
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ with printf "pintrace_process_info{instance=%q, pid=%q}" $labels.instance $labels.pid | query -}}
            {{ with (first .).Labels }}{{ or .program .process }}{{ with .pod }} in pod {{ . }}{{ end }}{{ end }}
            {{- else }}{{ $labels.process }}{{ end }}
            on {{ $labels.instance }} has its carriers held {{ $value | humanizePercentage }} of the time
            {{- range printf "topk(1, pintrace_site_carriers_held{instance=%q, pid=%q})" $labels.instance $labels.pid | query }},
            most of all at {{ .Labels.function }}{{ with .Labels.line }} ({{ . }}){{ end }}{{ end }}
          description: "Run `sudo pintrace top -p {{ $labels.pid }}` there to see where."

      # A stall that ends between two scrapes shows in no gauge. The count has no pid, so an outage that began on the same
      # host in those 10 minutes is taken to be that stall.
      - alert: PintraceStalled
        expr: >-
          increase(pintrace_stalls_total[10m]) > 0
          unless on (instance) (
            (pintrace:outage or last_over_time(ALERTS{alertname=~"Pintrace.+", severity="critical", alertstate="firing"}[10m]))
            unless on (instance, pid) pintrace:outage offset 11m
          )
        labels:
          severity: warning
        annotations:
          summary: "A process on {{ $labels.instance }} was {{ $labels.verdict }} for a second or more"
          description: "The log of pintrace names the culprit, and the dump if one was saved."

  # Silence means something only while these are quiet.
  - name: pintrace-itself
    rules:
      - alert: PintraceNotWatching
        expr: >-
          up{job=~"(.*/)?pintrace"} == 0
          or (up == 0 and last_over_time(pintrace_update_age_seconds[1d]))
          or pintrace_update_age_seconds > 30
          or absent(up{job=~"(.*/)?pintrace"} or pintrace_update_age_seconds)
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ with $labels.instance }}pintrace on {{ . }} is down, or its values are stale
            {{- else }}Prometheus scrapes no pintrace at all{{ end }}
          description: >-
            {{ if $labels.instance }}Look at its log, and check that Prometheus may reach its port.
            {{- else }}Check the scrape job, or that Prometheus selects the PodMonitor.{{ end }}

      - alert: PintraceCannotTell
        expr: max without (function, line) (pintrace_verdict{verdict=~"unknown|waiting"})
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: >-
            pintrace on {{ $labels.instance }} cannot tell whether
            {{ with printf "pintrace_process_info{instance=%q, pid=%q}" $labels.instance $labels.pid | query -}}
            {{ with (first .).Labels }}{{ or .program .process }}{{ with .pod }} in pod {{ . }}{{ end }}{{ end }}
            {{- else }}{{ $labels.process }}{{ end }}
            is stuck
            {{- range printf "pintrace_verdict{instance=%q, pid=%q, function!=''}" $labels.instance $labels.pid | query }}
            at {{ .Labels.function }}{{ with .Labels.line }} ({{ . }}){{ end }}{{ end }}
          description: >-
            {{ with printf "pintrace_untraceable{instance=%q, pid=%q}" $labels.instance $labels.pid | query -}}
            It cannot be traced: {{ (first .).Labels.reason }}.
            {{- else }}Run `sudo pintrace dump -p {{ $labels.pid }}` there to see why.
            {{- if eq $labels.verdict "waiting" }} If that wait is normal, name it in a file for --allow.{{ end }}{{ end }}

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
