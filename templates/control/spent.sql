-- The runs whose landing folder may still be there. A removal without a table stands for that folder.
SELECT TOP 1000 o.run_id, '' AS load_id
FROM {{schema}}.runs AS r
JOIN {{schema}}.runs AS o ON o.pipeline = r.pipeline
JOIN {{schema}}.run_ends AS e ON e.run_id = o.run_id
WHERE r.run_id = @run
    AND NOT EXISTS (SELECT 1 FROM {{schema}}.removals AS x WHERE x.run_id = o.run_id AND x.load_id = '')
ORDER BY o.started_at;
