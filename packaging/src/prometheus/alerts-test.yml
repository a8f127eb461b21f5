# For promtool test rules. In each test, host a has the trouble, and b only looks as if it might.
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="mpxyd", instance="a"}', values: 1 1 0x9}
      - {series: 'up{job="mpxyd", instance="b"}', values: 1 1 0 1x9}
    alert_rule_test:
      - {alertname: MpxydDown, eval_time: 2m, exp_alerts: []}
      - alertname: MpxydDown
        eval_time: 4m
        exp_alerts:
          - exp_labels: {job: mpxyd, instance: a, severity: critical}
            exp_annotations:
              summary: mpxyd on a is down, or its engine is stuck. Run mpxy doctor there.
  - interval: 1m
    input_series:
      - {series: 'mpxyd_events_total{name="LINKS_LOST", instance="a"}', values: 0 0 1x20}
      - {series: 'mpxyd_events_total{name="LINKS_LOST", instance="b"}', values: 3x22}
    alert_rule_test:
      - {alertname: MpxydLinkLost, eval_time: 1m, exp_alerts: []}
      - alertname: MpxydLinkLost
        eval_time: 3m
        exp_alerts:
          - exp_labels: {name: LINKS_LOST, instance: a, severity: warning}
            exp_annotations:
              summary: mpxyd on a has lost a peer, and its connections broke. mpxy stat names it.
      - {alertname: MpxydLinkLost, eval_time: 10m, exp_alerts: []}
  - interval: 1m
    input_series:
      - {series: 'mpxyd_longest_stall_seconds{instance="a"}', values: 0+60x10}
      - {series: 'mpxyd_longest_stall_seconds{instance="b"}', values: 0 60 120 0 60 120 0 60 120}
    alert_rule_test:
      - {alertname: MpxydLongStall, eval_time: 5m, exp_alerts: []}
      - alertname: MpxydLongStall
        eval_time: 6m
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations:
              summary: An endpoint on a has made no progress for over 5 minutes. mpxy stat says why.
  - interval: 1m
    input_series:
      - {series: 'mpxyd_events_total{name="LIMITS_REACHED", instance="a"}', values: 0 0 1x20}
      - {series: 'mpxyd_events_total{name="LIMITS_REACHED", instance="b"}', values: 7 7 0x20}
    alert_rule_test:
      - {alertname: MpxydLimitReached, eval_time: 1m, exp_alerts: []}
      - alertname: MpxydLimitReached
        eval_time: 3m
        exp_alerts:
          - exp_labels: {name: LIMITS_REACHED, instance: a, severity: warning}
            exp_annotations:
              summary: mpxyd on a has refused a request at a limit or a budget. Its log says which.
      - {alertname: MpxydLimitReached, eval_time: 10m, exp_alerts: []}
  - interval: 1m
    input_series:
      - {series: 'mpxyd_events_total{name="BANDWIDTH_STALLS", instance="a"}', values: 0+500x30}
      - {series: 'mpxyd_events_total{name="BANDWIDTH_STALLS", instance="b"}', values: 0 500x30}
    alert_rule_test:
      - {alertname: MpxydBandwidthLimited, eval_time: 10m, exp_alerts: []}
      - alertname: MpxydBandwidthLimited
        eval_time: 20m
        exp_alerts:
          - exp_labels: {name: BANDWIDTH_STALLS, instance: a, severity: info}
            exp_annotations:
              summary: limit_bandwidth keeps delaying a client on a. mpxy top names it.
  - interval: 1m
    input_series:
      - {series: 'mpxyd_draining{instance="a"}', values: 1x70}
      - {series: 'mpxyd_draining{instance="b"}', values: 1x30 0x40}
    alert_rule_test:
      - {alertname: MpxydLeftDraining, eval_time: 50m, exp_alerts: []}
      - alertname: MpxydLeftDraining
        eval_time: 65m
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations:
              summary: mpxyd on a has refused new clients for an hour. mpxy drain --cancel ends that.
