# For `promtool test rules`. Each alert has a series that must fire it, and one that must not.
rule_files: [../../../packaging/prometheus/alerts.yml]
evaluation_interval: 30s

tests:
  - interval: 30s
    input_series:
      - { series: 'pintrace_process_info{instance="h", pid="1", process="java", program="shop.jar", pod="shop-7d9"}', values: 1x12 }
      - series: 'pintrace_verdict{instance="h", pid="1", process="java", verdict="deadlocked", function="Bank.move", line="Bank.java:7"}'
        values: 1x12
      # Its line changes, which must not put off the alert.
      - series: 'pintrace_verdict{instance="h", pid="2", process="app", verdict="starved", function="load", line="a.cpp:3"}'
        values: 1 stale
      - series: 'pintrace_verdict{instance="h", pid="2", process="app", verdict="starved", function="save"}'
        values: _ 1x11
      - { series: 'pintrace_verdict{instance="h", pid="3", process="app", verdict="stuck"}', values: 1x12 }
      - { series: 'pintrace_verdict{instance="blip", pid="3", process="app", verdict="stuck"}', values: _ 1 stale }
      - { series: 'pintrace_verdict{instance="h", pid="4", process="app", verdict="paused"}', values: 1x12 }
      - { series: 'pintrace_verdict{instance="blip", pid="4", process="app", verdict="paused"}', values: _ 1 stale }
      - { series: 'pintrace_verdict{instance="h", pid="5", process="app", verdict="contended"}', values: 1x12 }
      - { series: 'pintrace_verdict{instance="blip", pid="5", process="app", verdict="contended"}', values: _ _ _ _ 1 }
      - { series: 'pintrace_verdict{instance="h", pid="6", process="app", verdict="throttled"}', values: 1x12 }
      - { series: 'pintrace_verdict{instance="blip", pid="6", process="app", verdict="throttled"}', values: _ _ _ _ 1 }
      - { series: 'pintrace_verdict{instance="h", pid="7", process="app", verdict="saturated"}', values: 1x12 }
      - { series: 'pintrace_verdict{instance="blip", pid="7", process="app", verdict="saturated"}', values: _ _ _ _ 1 }
      - { series: 'pintrace_verdict{instance="h", pid="8", process="app", verdict="unknown"}', values: 1x12 }
      - { series: 'pintrace_verdict{instance="blip", pid="8", process="app", verdict="unknown"}', values: _x9 1 1 }
      - { series: 'pintrace_verdict{instance="h", pid="9", process="app", verdict="healthy"}', values: 1x12 }
      - { series: 'pintrace_verdict{instance="h", pid="10", process="java", verdict="unknown"}', values: 1x12 }
      - { series: 'pintrace_untraceable{instance="h", pid="10", process="java", reason="JDK 11 is too old"}', values: 1x12 }
      - { series: 'pintrace_process_info{instance="h", pid="10", process="java", pod="old-0"}', values: 1x12 }
      - series: 'pintrace_verdict{instance="h", pid="11", process="app", verdict="waiting", function="audit", line="a.py:4"}'
        values: 1x12
      - { series: 'pintrace_verdict{instance="blip", pid="11", process="app", verdict="waiting"}', values: _x9 1 1 }
    alert_rule_test:
      - eval_time: 0s
        alertname: PintraceDeadlocked
        exp_alerts:
          - exp_labels: { severity: critical, instance: h, pid: "1", process: java, verdict: deadlocked }
            exp_annotations:
              summary: shop.jar in pod shop-7d9 on h is deadlocked at Bank.move (Bank.java:7)
              description: Run `sudo pintrace dump -p 1` there, or read the log of pintrace, to see why.
      - eval_time: 30s
        alertname: PintraceStarved
        exp_alerts:
          - exp_labels: { severity: critical, instance: h, pid: "2", process: app, verdict: starved }
            exp_annotations:
              summary: app on h is starved at save
              description: Run `sudo pintrace dump -p 2` there, or read the log of pintrace, to see why.
      - eval_time: 30s
        alertname: PintraceStuck
        exp_alerts:
          - exp_labels: { severity: critical, instance: h, pid: "3", process: app, verdict: stuck }
            exp_annotations:
              summary: app on h is stuck
              description: Run `sudo pintrace dump -p 3` there, or read the log of pintrace, to see why.
      - eval_time: 30s
        alertname: PintracePaused
        exp_alerts:
          - exp_labels: { severity: critical, instance: h, pid: "4", process: app, verdict: paused }
            exp_annotations:
              summary: app on h is paused
              description: Run `sudo pintrace dump -p 4` there, or read the log of pintrace, to see why.
      - eval_time: 2m
        alertname: PintraceContended
        exp_alerts:
          - exp_labels: { severity: warning, instance: h, pid: "5", process: app, verdict: contended }
            exp_annotations:
              summary: app on h is contended
              description: Run `sudo pintrace dump -p 5` there, or read the log of pintrace, to see why.
      - eval_time: 2m
        alertname: PintraceThrottled
        exp_alerts:
          - exp_labels: { severity: warning, instance: h, pid: "6", process: app, verdict: throttled }
            exp_annotations:
              summary: app on h is throttled
              description: Run `sudo pintrace dump -p 6` there, or read the log of pintrace, to see why.
      - eval_time: 2m
        alertname: PintraceSaturated
        exp_alerts:
          - exp_labels: { severity: warning, instance: h, pid: "7", process: app, verdict: saturated }
            exp_annotations:
              summary: app on h is saturated
              description: Run `sudo pintrace dump -p 7` there, or read the log of pintrace, to see why.
      - eval_time: 5m
        alertname: PintraceCannotTell
        exp_alerts:
          - exp_labels: { severity: warning, instance: h, pid: "8", process: app, verdict: unknown }
            exp_annotations:
              summary: pintrace on h cannot tell whether app is stuck
              description: Run `sudo pintrace dump -p 8` there to see why.
          - exp_labels: { severity: warning, instance: h, pid: "10", process: java, verdict: unknown }
            exp_annotations:
              summary: pintrace on h cannot tell whether java in pod old-0 is stuck
              description: "It cannot be traced: JDK 11 is too old."
          - exp_labels: { severity: warning, instance: h, pid: "11", process: app, verdict: waiting }
            exp_annotations:
              summary: pintrace on h cannot tell whether app is stuck at audit (a.py:4)
              description: Run `sudo pintrace dump -p 11` there to see why. If that wait is normal, name it in a file for --allow.

  - interval: 30s
    input_series:
      - { series: 'pintrace_carriers{instance="h", pid="1", process="hung"}', values: 2x10 }
      - { series: 'pintrace_carriers_held{instance="h", pid="1", process="hung"}', values: 2x10 }
      - { series: 'pintrace_oldest_hold_seconds{instance="h", pid="1", process="hung"}', values: 0+30x10 }
      - { series: 'pintrace_site_carriers_held{instance="h", pid="1", function="load", line="a.cpp:3"}', values: 1.5x10 }
      - { series: 'pintrace_site_carriers_held{instance="h", pid="1", function="save", line="a.cpp:9"}', values: 0.5x10 }
      - { series: 'pintrace_process_info{instance="h", pid="2", process="limping", pod="limp-0"}', values: 1x10 }
      - { series: 'pintrace_carriers{instance="h", pid="2", process="limping"}', values: 2x10 }
      - { series: 'pintrace_carriers_held{instance="h", pid="2", process="limping"}', values: 1x10 }
      - { series: 'pintrace_oldest_hold_seconds{instance="h", pid="2", process="limping"}', values: 0+30x10 }
      - { series: 'pintrace_carriers{instance="h", pid="3", process="blip"}', values: 2x10 }
      - { series: 'pintrace_carriers_held{instance="h", pid="3", process="blip"}', values: 0 0 0 0 2 }
      - { series: 'pintrace_oldest_hold_seconds{instance="h", pid="3", process="blip"}', values: 0 0 0 0 1 }
      - { series: 'pintrace_carriers{instance="h", pid="4", process="no-carriers"}', values: 0x10 }
      - { series: 'pintrace_carriers_held{instance="h", pid="4", process="no-carriers"}', values: 0x10 }
    alert_rule_test:
      - eval_time: 2m
        alertname: PintraceAllCarriersHeld
        exp_alerts:
          - exp_labels: { severity: critical, instance: h, pid: "1", process: hung }
            exp_annotations:
              summary: hung on h has no carrier left to run its threads, and is held most at load (a.cpp:3)
              description: Run `sudo pintrace dump -p 1` there to see who holds them.
      - eval_time: 2m
        alertname: PintraceCarrierStuck
        exp_alerts:
          - exp_labels: { severity: warning, instance: h, pid: "2", process: limping }
            exp_annotations:
              summary: limping in pod limp-0 on h has had a carrier held for 2m 0s
              description: Run `sudo pintrace dump -p 2` there to see who holds it.

  - interval: 1m
    input_series:
      - { series: 'pintrace_carriers{instance="h", pid="1", process="slow"}', values: 2x20 }
      # Its pins are all too short to be events.
      - { series: 'pintrace_carrier_seconds_total{instance="h", pid="1", process="slow", state="pinned"}', values: 0+24x20 }
      - { series: 'pintrace_carrier_seconds_total{instance="h", pid="1", process="slow", state="blocked"}', values: 0+12x20 }
      - { series: 'pintrace_carrier_seconds_total{instance="h", pid="1", process="slow", state="cpu"}', values: 0+84x20 }
      - series: 'pintrace_event_duration_seconds_sum{instance="h", pid="1", process="slow", type="busy", operation="none", cause="none"}'
        values: 0+12x20
      # Its long pins are in both series, and count once.
      - { series: 'pintrace_carrier_seconds_total{instance="h", pid="2", process="waits", state="pinned"}', values: 0+24x20 }
      - series: 'pintrace_event_duration_seconds_sum{instance="h", pid="2", process="waits", type="pinned", operation="io", cause="none"}'
        values: 0+24x20
      - { series: 'pintrace_carriers{instance="h", pid="2", process="waits"}', values: 2x20 }
      - series: 'pintrace_event_duration_seconds_sum{instance="h", pid="2", process="waits", type="monitor_wait", operation="monitor_wait", cause="none"}'
        values: 0+600x20
    alert_rule_test:
      - { eval_time: 8m, alertname: PintraceCarriersOftenHeld, exp_alerts: [] }
      - eval_time: 18m
        alertname: PintraceCarriersOftenHeld
        exp_alerts:
          - exp_labels: { severity: warning, instance: h, pid: "1", process: slow }
            exp_annotations:
              summary: slow on h has its carriers held 40% of the time
              description: Run `sudo pintrace top -p 1` there to see where.

  - interval: 1m
    input_series:
      - { series: 'pintrace_stalls_total{instance="h", verdict="starved"}', values: 0 0 1x20 }
      - { series: 'pintrace_stalls_total{instance="h", verdict="deadlocked"}', values: 3x22 }
      - { series: 'pintrace_events_lost_total{instance="h"}', values: 0 0 70x20 }
      - { series: 'pintrace_events_lost_total{instance="restarted"}', values: 9 9 0x20 }
      - { series: 'pintrace_processes_missed_total{instance="late"}', values: 0 0 1x20 }
      - { series: 'pintrace_processes_missed_total{instance="restarted"}', values: 2 2 0x20 }
      - { series: 'pintrace_write_failures_total{instance="h", file="recording"}', values: 0+12x22 }
      - { series: 'pintrace_write_failures_total{instance="h", file="dump"}', values: 0x22 }
      - { series: 'up{instance="down", job="pintrace"}', values: 0x22 }
      - { series: 'up{instance="down", job="other"}', values: 0x22 }
      - { series: 'up{instance="down", job="monitoring/pintrace"}', values: 0x22 }
      - { series: 'up{instance="down", job="any-name"}', values: 1 0x21 }
      - { series: 'pintrace_update_age_seconds{instance="down", job="any-name"}', values: 0.1 stale }
      - { series: 'up{instance="stale", job="pintrace"}', values: 1x22 }
      - { series: 'pintrace_update_age_seconds{instance="stale", job="pintrace"}', values: 0+60x22 }
      - { series: 'pintrace_update_age_seconds{instance="h", job="pintrace"}', values: 0.1x22 }
    alert_rule_test:
      - eval_time: 5m
        alertname: PintraceStalled
        exp_alerts:
          - exp_labels: { severity: warning, instance: h, verdict: starved }
            exp_annotations:
              summary: A process on h was starved for a second or more
              description: The log of pintrace names the culprit, and the dump if one was saved.
      - { eval_time: 15m, alertname: PintraceStalled, exp_alerts: [] }
      - eval_time: 5m
        alertname: PintraceLosingEvents
        exp_alerts:
          - exp_labels: { severity: warning, instance: h }
            exp_annotations:
              summary: pintrace on h loses events, so its counts are too low
              description: &losing >-
                If pintrace_events_lost_total rose, raise --threshold or --buffer-size. If pintrace_processes_missed_total
                rose, new processes ran before pintrace had attached.
          - exp_labels: { severity: warning, instance: late }
            exp_annotations:
              summary: pintrace on late loses events, so its counts are too low
              description: *losing
      - eval_time: 5m
        alertname: PintraceCannotWrite
        exp_alerts:
          - exp_labels: { severity: warning, instance: h, file: recording }
            exp_annotations:
              summary: pintrace on h could not write a recording
              description: Its log says why. Most likely the disk is full.
      - eval_time: 5m
        alertname: PintraceNotWatching
        exp_alerts:
          - exp_labels: { severity: warning, instance: down, job: pintrace }
            exp_annotations: &down
              summary: pintrace on down is down, or its values are stale
              description: Look at its log, and check that Prometheus may reach its port.
          - { exp_labels: { severity: warning, instance: down, job: monitoring/pintrace }, exp_annotations: *down }
          - { exp_labels: { severity: warning, instance: down, job: any-name }, exp_annotations: *down }
          - exp_labels: { severity: warning, instance: stale, job: pintrace }
            exp_annotations:
              summary: pintrace on stale is down, or its values are stale
              description: Look at its log, and check that Prometheus may reach its port.

  - name: Nothing is scraped
    interval: 1m
    input_series:
      - { series: 'up{instance="h", job="other"}', values: 1x5 }
    alert_rule_test:
      - eval_time: 3m
        alertname: PintraceNotWatching
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Prometheus scrapes no pintrace at all
              description: Check the scrape job, or that Prometheus selects the PodMonitor.

  # On h, pins take every carrier from minute 1 to minute 21. On brief, they do for 3 minutes.
  - name: One outage raises one alert, from its start until long after its end
    interval: 1m
    input_series:
      - { series: 'pintrace_update_age_seconds{instance="h"}', values: 0.1x40 }
      - { series: 'pintrace_verdict{instance="h", pid="1", verdict="starved"}', values: _ 1x19 stale }
      - { series: 'pintrace_stalls_total{instance="h", verdict="starved"}', values: 0 1x39 }
      - { series: 'pintrace_carriers{instance="h", pid="1"}', values: 2x40 }
      - { series: 'pintrace_carriers_held{instance="h", pid="1"}', values: 0 2x9 1x9 0x19 }
      - { series: 'pintrace_oldest_hold_seconds{instance="h", pid="1"}', values: 0 1+60x19 0x19 }
      - { series: 'pintrace_carrier_seconds_total{instance="h", pid="1", state="pinned"}', values: 0 0+120x20 2400x18 }
      - { series: 'pintrace_verdict{instance="brief", pid="1", verdict="stuck"}', values: _ 1x2 stale }
      - { series: 'pintrace_stalls_total{instance="brief", verdict="starved"}', values: 0 1x39 }
      - { series: 'pintrace_stalls_total{instance="brief", verdict="stuck"}', values: 0 1x39 }
    promql_expr_test:
      - expr: count by (instance, alertname) (count_over_time(ALERTS{alertstate="firing"}[1h]))
        eval_time: 40m
        exp_samples:
          - { labels: '{instance="h", alertname="PintraceStarved"}', value: 1 }
          - { labels: '{instance="brief", alertname="PintraceStuck"}', value: 1 }

  - name: An old outage does not hide the short stall of another process
    interval: 1m
    input_series:
      - { series: 'pintrace_verdict{instance="h", pid="1", verdict="deadlocked"}', values: 1x20 }
      - { series: 'pintrace_stalls_total{instance="h", verdict="starved"}', values: 0x15 1x4 }
    promql_expr_test:
      - expr: count(ALERTS{alertname="PintraceStalled", alertstate="firing"})
        eval_time: 18m
        exp_samples: [{ labels: "{}", value: 1 }]
