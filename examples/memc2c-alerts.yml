# SPDX-License-Identifier: GPL-2.0-or-later
# Prometheus rules for the metrics of `memc2c top --prometheus`. See memc2c-top(1).
groups:
  - name: memc2c
    rules:
      - alert: CacheLineContention
        expr: rate(memc2c_lost_cpu_seconds_total[5m]) > 0.25
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.target }} loses {{ $value | humanize }} CPUs to {{ $labels.verdict }} on {{ $labels.finding }}"
          description: Run `memc2c top` on {{ $labels.instance }}, and open the finding to see the fix.

      - alert: Memc2cStoppedLooking
        expr: time() - memc2c_last_look_timestamp_seconds > 300
        labels:
          severity: warning
        annotations:
          summary: "memc2c no longer watches {{ $labels.target }} on {{ $labels.instance }}"
