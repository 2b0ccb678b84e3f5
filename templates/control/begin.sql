DECLARE @resumed varchar(64) = '', @reads_all int = @full_read;
IF @resume = 1
    SELECT TOP 1 @resumed = run_id, @reads_all = full_read, @lo = range_from, @hi = range_to
    FROM {{schema}}.runs
    WHERE pipeline = @pipeline AND run_id <> @run
    ORDER BY started_at DESC;

IF NOT EXISTS (SELECT 1 FROM {{schema}}.tasks WHERE run_id = @run)
    INSERT INTO {{schema}}.tasks (run_id, load_id, pass, seq, round_number)
    SELECT @run, l.load_id, 1, COALESCE(n.seq, 0) + 1, l.round_number
    FROM {{schema}}.loads AS l
    LEFT JOIN (SELECT load_id, MAX(seq) AS seq FROM {{schema}}.audit GROUP BY load_id) AS n
        ON n.load_id = l.load_id
    WHERE l.plan_id = @plan_id AND l.pipeline = @pipeline
        AND EXISTS (SELECT 1 FROM STRING_SPLIT(@patterns, ',') AS p WHERE {{matches}})
        AND NOT EXISTS (SELECT 1 FROM {{schema}}.disabled AS d WHERE d.load_id = l.load_id)
        AND (@lo = '' OR (l.backfills = 1 AND (@resume = 1 OR l.mark_kind = @mark_kind)))
        AND (@resume = 0 OR l.load_id IN (
            SELECT load_id FROM {{schema}}.audit WHERE run_id = @resumed AND status = 'failed'));
IF @lo <> '' AND @resume = 0 AND NOT EXISTS (SELECT 1 FROM {{schema}}.tasks WHERE run_id = @run)
    THROW 50000, 'None of the tables can be backfilled by marks of this kind.', 1;

IF NOT EXISTS (SELECT 1 FROM {{schema}}.runs WHERE run_id = @run)
    INSERT INTO {{schema}}.runs (run_id, pipeline, plan_id, stamp, started_at, full_read, range_from, range_to)
    VALUES (@run, @pipeline, @plan_id, LEFT(@stamp, 26), CAST(LEFT(@stamp, 26) AS datetime2(6)), @reads_all, @lo, @hi);
