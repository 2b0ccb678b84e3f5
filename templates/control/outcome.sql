SELECT COALESCE(MAX(COALESCE(a.step, '') + ': ' + LEFT(COALESCE(a.error, ''), 2000)), '') AS failure
FROM {{schema}}.audit AS a
WHERE a.load_id = @load_id AND a.run_id = @run AND a.status = 'failed';
