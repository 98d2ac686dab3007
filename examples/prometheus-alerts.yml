# Alert rules for a Cutline service. List this file under `rule_files` in Prometheus's
# configuration, and adjust the thresholds to your data. docs/operations.md explains each metric.
groups:
  - name: cutline-sources
    rules:
      - alert: CutlineLagging
        expr: cutline_age_seconds > 300
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Answers lack the records of the last five minutes or more.
          description: See which node lags on the Health screen, and give the service more cores if none has stalled.
      - alert: CutlineNotReady
        expr: cutline_ready == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The service has not caught up with its sources, so it refuses lookups.
          description: Expect this during a backfill. Otherwise see which node lags on the Health screen.
      - alert: CutlineSourceStalled
        expr: cutline_source_stalled == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The source of {{ $labels.node }} cannot be read.
          description: The Health screen and the log give the cause.
      - alert: CutlineRejectingRecords
        expr: cutline_rejected_records > min_over_time(cutline_rejected_records[15m])
        labels: {severity: warning}
        annotations:
          summary: Records of {{ $labels.node }} are going into quarantine.
          description: List them with `cutline rejects`, fix the cause, and retry them.
  - name: cutline-outputs
    rules:
      - alert: CutlineSinkStalled
        expr: cutline_sink_stalled == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The sink cannot write to its topic.
          description: The Health screen and the log give the cause.
      - alert: CutlineSnapshotsStalled
        expr: cutline_snapshots_stalled == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Scheduled snapshots cannot be written.
          description: The Health screen and the log give the cause.
      - alert: CutlineCheckpointsStalled
        expr: cutline_checkpoints_stalled == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A shard's checkpoints cannot be written.
          description: The Health screen and the log give the cause.
      - alert: CutlineReloadRefused
        expr: cutline_reload_refused == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The service has refused its new {{ $labels.part }}, and goes on with the old.
          description: The log gives the reason. The next start may fail on the same file.
      - alert: CutlineSkippingEntities
        expr: |
          increase(cutline_sink_skipped_total[2h]) > 0
          or increase(cutline_snapshot_skipped_entities_total[2h]) > 0
        labels: {severity: warning}
        annotations:
          summary: Some entities are missing from the sink's topic, or from a snapshot.
          description: The log names each key, and why its row could not be computed or sent.
      - alert: CutlineLogDroppingRows
        expr: increase(cutline_log_dropped_rows_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Some served rows are not being logged, so they cannot be replayed.
          description: Check the log's disk, or lower the log's `percent`.
  - name: cutline-features
    rules:
      # An undated table shows today's values at the baseline too, so the second test compares
      # with what was measured a day ago.
      - alert: CutlineFeatureNulls
        expr: |
          cutline_feature_null_ratio - cutline_feature_baseline_null_ratio > 0.2
          or (cutline_feature_null_ratio - cutline_feature_null_ratio offset 1d > 0.5
              and ignoring (feature) cutline_sampled_rows >= 200)
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.feature }} is NULL far more often than before."
          description: Check that its source still sends its columns, and that its edges still match.
      - alert: CutlineFeatureDrift
        expr: cutline_feature_drift > 0.25
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The values of {{ $labels.feature }} have shifted.
          description: Compare the cuts with `cutline profile`. Fix the source, or train the model again.
      - alert: CutlineMatchRateFell
        expr: |
          cutline_edge_match_ratio < 0.75 * cutline_edge_baseline_match_ratio
          and cutline_edge_baseline_match_ratio > 0.1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Fewer rows find a match in {{ $labels.node }} than before.
          description: Check that its source is up to date, and that its keys are still written alike.
      - alert: CutlineSamplingStalled
        expr: cutline_sampling_stalled == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The features cannot be sampled, so their alerts are silent.
          description: /v1/drift and the log give the cause.
