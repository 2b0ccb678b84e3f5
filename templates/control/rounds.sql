SELECT DISTINCT round_number FROM {{schema}}.tasks
WHERE run_id = @run AND pass = @pass
ORDER BY round_number;
