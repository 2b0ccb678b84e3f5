-- Only after a success, and never a table's newest archive.
SELECT TOP 1000 v.run_id, v.load_id, v.folder, v.file_name
FROM {{schema}}.runs AS r
JOIN {{schema}}.loads AS l ON l.plan_id = r.plan_id AND l.pipeline = r.pipeline
JOIN {{schema}}.archives AS v ON v.load_id = l.load_id
JOIN {{schema}}.runs AS made ON made.run_id = v.run_id
WHERE r.run_id = @run AND l.keep_days > 0
    AND made.started_at < DATEADD(day, -l.keep_days, r.started_at)
    AND EXISTS (SELECT 1 FROM {{schema}}.audit AS a
        WHERE a.load_id = l.load_id AND a.run_id = r.run_id AND a.status = 'ok')
    AND EXISTS (SELECT 1 FROM {{schema}}.archives AS n WHERE n.load_id = v.load_id AND n.seq > v.seq)
    AND NOT EXISTS (SELECT 1 FROM {{schema}}.removals AS x
        WHERE x.run_id = v.run_id AND x.load_id = v.load_id)
ORDER BY made.started_at;
