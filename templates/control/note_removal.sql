INSERT INTO {{schema}}.removals (run_id, load_id, removed_at)
VALUES (@run, COALESCE(@load_id, ''), SYSUTCDATETIME());
