IF NOT EXISTS (SELECT 1 FROM {{schema}}.archives WHERE load_id = @load_id AND run_id = @run)
    INSERT INTO {{schema}}.archives (load_id, run_id, seq, folder, file_name)
    VALUES (@load_id, @run, CAST(@seq AS bigint), COALESCE(@folder, ''), @file_name);
