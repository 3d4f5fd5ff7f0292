groups:
  - name: tenure
    rules:
      - alert: PrematurePromotion
        expr: >
          rate(tenure_promoted_bytes_total[15m]) / rate(tenure_allocated_bytes_total[15m]) > 0.01
          and ignoring (verdict) tenure_verdict{verdict="premature_promotion"} == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.main }} promotes {{ $value | humanizePercentage }} of its allocation, and it dies in old'
          description: Run `tenure report {{ $labels.pid }}` on {{ $labels.instance }}.
      - alert: OldGenerationGrowing
        expr: tenure_verdict{verdict="growing"} == 1
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: Objects keep piling up in the old generation of {{ $labels.main }}
      - alert: FullGcsStopTheService
        expr: rate(tenure_pause_seconds_total{kind="full"}[10m]) > 0.02
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.main }} spends {{ $value | humanizePercentage }} of its time in full GCs'
      - alert: JvmRanOutOfMemory
        expr: tenure_out_of_memory == 1
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.main }} has thrown OutOfMemoryError'
      - alert: TenureLostItsJvm
        expr: tenure_up == 0
        for: 5m
        labels: {severity: info}
        annotations:
          summary: Process {{ $labels.pid }} is gone; start `tenure serve` with the new pid
