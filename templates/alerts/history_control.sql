SELECT load_id, seq, run_id, kind, status, ended_at, rows_read, step, error, fingerprint,
        DATEDIFF_BIG(second, CAST('2000-01-01' AS datetime2(0)), ended_at) AS moment,
        rows_written + rows_deleted AS rows_changed, REPLACE(shape, ',('''',''grown'')', '') AS shape
    FROM {{schema}}.audit
    WHERE kind IN ('load', 'backfill') AND load_id IN ({{loads}})
