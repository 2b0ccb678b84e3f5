INSERT INTO {{schema}}.texts (plan_id, load_id, name, body)
VALUES
