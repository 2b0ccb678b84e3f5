-- At most 20 are spelled out, as a Teams message holds 28 KB.
WITH {{alerts}}, listed AS (
    SELECT ROW_NUMBER() OVER (ORDER BY urgency, load_id) AS place, kind, load_id,
        CAST(LEFT(message, 500) AS nvarchar(max)) AS message
    FROM (
        SELECT urgency, kind, load_id, message FROM alerts
        UNION ALL
        SELECT 0, 'failure', '', step + ': ' + error FROM {{schema}}.errors
        WHERE run_id = @run AND load_id = '' AND step LIKE 'then %' AND {{on_failure}} = 1
        UNION ALL
        SELECT 0, 'failure', '', 'the run did not begin or did not close: see its error in the monitor'
        WHERE NOT EXISTS (SELECT 1 FROM {{schema}}.run_ends WHERE run_id = @run) AND {{on_failure}} = 1
    ) AS found
), lines AS (
    SELECT place, kind, load_id, message,
        CONCAT(kind, CASE WHEN load_id <> '' THEN ' in ' END, load_id, ': ', message) AS line
    FROM listed
)
SELECT CAST(COUNT(*) AS varchar(10)) AS total,
    COALESCE(STRING_AGG(CASE WHEN place <= 20 THEN CONCAT('{"kind":"', kind, '","table":"',
        STRING_ESCAPE(load_id, 'json'), '","message":"', STRING_ESCAPE(message, 'json'), '"}') END, ',')
        WITHIN GROUP (ORDER BY place), '') AS items,
    COALESCE(STRING_AGG(CASE WHEN place <= 20 THEN CONCAT('{{card_start}}', STRING_ESCAPE(line, 'json'),
        '{{card_end}}') END, ',') WITHIN GROUP (ORDER BY place), '') AS card,
    COALESCE(STRING_AGG(CASE WHEN place <= 20 THEN CONCAT('<p>',
        REPLACE(REPLACE(REPLACE(line, '&', '&amp;'), '<', '&lt;'), '>', '&gt;'), '</p>') END, ' ')
        WITHIN GROUP (ORDER BY place), '') AS html
FROM lines;
