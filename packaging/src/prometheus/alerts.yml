# Alert rules for mpxyd. They expect its metrics_listen to be scraped as the job "mpxyd".
groups:
  - name: mpxyd
    rules:
      - alert: MpxydDown
        expr: up{job="mpxyd"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: mpxyd on {{ $labels.instance }} is down, or its engine is stuck. Run mpxy doctor there.
      - alert: MpxydLinkLost
        expr: increase(mpxyd_events_total{name="LINKS_LOST"}[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: mpxyd on {{ $labels.instance }} has lost a peer, and its connections broke. mpxy stat names it.
      - alert: MpxydLongStall
        expr: mpxyd_longest_stall_seconds > 300
        labels: {severity: warning}
        annotations:
          summary: An endpoint on {{ $labels.instance }} has made no progress for over 5 minutes. mpxy stat says why.
      - alert: MpxydLimitReached
        expr: increase(mpxyd_events_total{name="LIMITS_REACHED"}[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: mpxyd on {{ $labels.instance }} has refused a request at a limit or a budget. Its log says which.
      - alert: MpxydBandwidthLimited
        expr: increase(mpxyd_events_total{name="BANDWIDTH_STALLS"}[5m]) > 0
        for: 15m
        labels: {severity: info}
        annotations:
          summary: limit_bandwidth keeps delaying a client on {{ $labels.instance }}. mpxy top names it.
      - alert: MpxydLeftDraining
        expr: mpxyd_draining == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: mpxyd on {{ $labels.instance }} has refused new clients for an hour. mpxy drain --cancel ends that.
