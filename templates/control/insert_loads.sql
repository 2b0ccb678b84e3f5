INSERT INTO {{schema}}.loads (plan_id, load_id, pipeline, spec_name, source_connection, source_table,
    target_schema, target_name, worker, fingerprint, mark_kind, time_limit, shared_name, ordinal,
    round_number, backfills, parts, retries, extract_retries, keep_days, min_rows, max_rows, needs_rows)
VALUES
