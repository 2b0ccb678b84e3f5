FROM {{schema}}.landings AS g
JOIN {{schema}}.tasks AS t ON t.run_id = g.run_id AND t.load_id = g.load_id AND t.pass = g.pass
JOIN {{schema}}.runs AS r ON r.run_id = g.run_id
JOIN {{schema}}.texts AS x ON x.plan_id = r.plan_id AND x.load_id = g.load_id AND x.name = 'steps'
WHERE g.run_id = @run AND g.pass = @pass AND t.round_number = @round_number AND g.holes <> ''
    AND NOT EXISTS (SELECT 1 FROM {{schema}}.run_ends AS e WHERE e.run_id = g.run_id)
