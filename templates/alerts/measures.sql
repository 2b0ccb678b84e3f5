history AS (
    {{history}}
), newest AS (
    SELECT h.load_id, h.seq, h.run_id, h.kind, h.status, h.ended_at, h.moment, h.rows_read, h.step,
        h.error, h.fingerprint, h.shape
    FROM history AS h
    WHERE {{newest}}
), past AS (
    SELECT h.load_id, h.rows_read, h.fingerprint, h.shape, n.moment - h.moment AS age,
        ROW_NUMBER() OVER (PARTITION BY h.load_id ORDER BY h.seq DESC) AS back
    FROM history AS h
    JOIN newest AS n ON n.load_id = h.load_id
    WHERE h.seq < n.seq AND h.kind = 'load' AND h.status = 'ok'
), usual AS (
    SELECT load_id, AVG(CAST(rows_read AS float)) AS median_rows
    FROM (
        SELECT load_id, rows_read, COUNT(*) OVER (PARTITION BY load_id) AS runs,
            ROW_NUMBER() OVER (PARTITION BY load_id ORDER BY rows_read) AS place
        FROM past
        WHERE age <= 30 * 86400
    ) AS ranked
    WHERE runs >= 5 AND 2 * place BETWEEN runs AND runs + 2
    GROUP BY load_id
), ages AS (
    SELECT load_id, {{now}} - MAX(CASE WHEN status = 'ok' THEN moment END) AS seconds_since_success,
        {{now}} - COALESCE(MAX(CASE WHEN status = 'ok' AND rows_changed > 0 THEN moment END),
            MIN(moment)) AS seconds_since_change
    FROM history
    GROUP BY load_id
), measures AS (
    SELECT n.load_id, n.run_id, n.kind, n.status, n.ended_at, n.rows_read, n.step, n.error,
        u.median_rows, a.seconds_since_success, a.seconds_since_change,
        CASE WHEN n.kind = 'load' AND n.status = 'ok' AND u.median_rows > 0
            AND ABS(n.rows_read - u.median_rows) >= 10
            AND (n.rows_read > u.median_rows * {{factor}} OR n.rows_read * {{factor}} < u.median_rows)
            THEN 1 ELSE 0 END AS is_anomaly,
        CASE WHEN n.status = 'ok' AND p.fingerprint = n.fingerprint AND p.shape <> '' AND n.shape <> ''
            AND p.shape <> n.shape THEN 1 ELSE 0 END AS has_drifted
    FROM newest AS n
    JOIN ages AS a ON a.load_id = n.load_id
    LEFT JOIN usual AS u ON u.load_id = n.load_id
    LEFT JOIN past AS p ON p.load_id = n.load_id AND p.back = 1
)
