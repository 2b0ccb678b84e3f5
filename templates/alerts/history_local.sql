SELECT load AS load_id, seq, run AS run_id, kind, status, ended AS ended_at, rows_read, step, error,
        fingerprint, strftime('%s', ended) AS moment, rows_written + rows_deleted AS rows_changed,
        REPLACE(shape, ',('''',''grown'')', '') AS shape
    FROM audit
    WHERE kind IN ('load', 'backfill')
        AND load IN (SELECT load FROM audit WHERE run = @run AND pipeline = {{pipeline}})
