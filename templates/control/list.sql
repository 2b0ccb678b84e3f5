SELECT l.load_id, l.worker, l.retries, l.extract_retries, l.time_limit
FROM {{schema}}.tasks AS t
JOIN {{schema}}.runs AS r ON r.run_id = t.run_id
JOIN {{schema}}.loads AS l ON l.plan_id = r.plan_id AND l.load_id = t.load_id
WHERE t.run_id = @run AND t.pass = @pass AND t.round_number = @round_number
ORDER BY l.ordinal;
