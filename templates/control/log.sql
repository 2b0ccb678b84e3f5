INSERT INTO {{schema}}.errors (run_id, load_id, logged_at, step, error)
VALUES (@run, COALESCE(@load_id, ''), SYSUTCDATETIME(), @step, COALESCE(@message, ''));
