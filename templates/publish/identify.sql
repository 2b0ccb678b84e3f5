-- A table that was dropped and made again is another table.
SET @target_id = COALESCE((SELECT CONCAT(t.object_id, N'@', CONVERT(varchar(23), t.create_date, 121))
    FROM sys.tables AS t WHERE t.object_id = OBJECT_ID(@main)), N'');
