# Example alert rules for the metrics of monitor.Collector. Suit the thresholds to your traffic.
groups:
  - name: seawall
    rules:
      - alert: SeawallAbsentKeyFlood
        expr: |
          sum without (outcome) (rate(seawall_loader_requests_total{outcome=~"null_hit|invalid|filtered"}[5m]))
            / (sum without (outcome) (rate(seawall_loader_requests_total[5m])) > 10) > 0.5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Most reads of {{ $labels.loader }} are of keys that do not exist.

      - alert: SeawallSourceUnshielded
        expr: |
          sum without (outcome) (rate(seawall_loader_requests_total{outcome="source"}[5m]))
            / (sum without (outcome) (rate(seawall_loader_requests_total[5m])) > 10) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Most reads of {{ $labels.loader }} reach its source.

      - alert: SeawallReadsFailing
        expr: |
          sum without (outcome) (rate(seawall_loader_requests_total{outcome="error"}[5m]))
            / sum without (outcome) (rate(seawall_loader_requests_total[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Over 1% of the reads of {{ $labels.loader }} end in an error.

      - alert: SeawallServingBackups
        expr: |
          sum without (outcome) (rate(seawall_loader_requests_total{outcome=~"backup|fallback"}[5m]))
            / sum without (outcome) (rate(seawall_loader_requests_total[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Backups and fallbacks answer over 5% of the reads of {{ $labels.loader }}.

      - alert: SeawallLoadsSlow
        expr: histogram_quantile(0.99, rate(seawall_loader_load_duration_seconds_bucket[5m])) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 1% of the loads of {{ $labels.loader }} take more than a second.

      - alert: SeawallBreakerOpen
        expr: seawall_backend_breaker_open == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The source behind {{ $labels.backend }} is down.

      - alert: SeawallQueueFilling
        expr: seawall_backend_queued_loads > 0.5 * seawall_backend_max_queued_loads
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: The queue of {{ $labels.backend }} is over half full.

      - alert: SeawallNoRoom
        expr: rate(seawall_loader_uncached_results_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The cache has no room for the results of {{ $labels.loader }}.

      - alert: SeawallPersistenceFailing
        expr: seawall_persist_healthy == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The cache cannot write to its directory.

      - alert: SeawallOutOfTouch
        expr: seawall_tier_in_touch == 0 or seawall_tier_pending_invalidations > 1000
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: This instance is not exchanging invalidations with its fleet.
