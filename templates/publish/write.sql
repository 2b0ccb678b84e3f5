-- The steps `replace`, `replace range` and `merge`: adds their statements, unless nothing would change.
DECLARE @target nvarchar(max), @differs bit, @insert nvarchar(max), @before bigint;
SET @rows = (SELECT r.value FROM OPENJSON(@relations) AS r WHERE r.[key] = @relation);
SET @target = (SELECT r.value FROM OPENJSON(@relations) AS r WHERE r.[key] = N'target');
SET @insert = CONCAT(N'INSERT INTO ', @table, N' (', @names, N') SELECT ', @values, N' FROM ', @rows, N' AS c',
    CASE WHEN @op = N'merge' THEN N' WHERE c._op = ''I''' END, N'; ');
--#tsql
IF @identity = 1
    SET @insert = CONCAT(N'SET IDENTITY_INSERT ', @table, N' ON; ', @insert, N'SET IDENTITY_INSERT ', @table, N' OFF; ');
--#all

IF @op = N'merge'
BEGIN
    -- Rows match the table as it is now, so an update that finds no row becomes an insert here.
    SET @sql = CONCAT(N'UPDATE c SET _op = ''I'' FROM ', @rows, N' AS c WHERE c._op = ''U''
        AND NOT EXISTS (SELECT 1 FROM ', @target, N' AS t WHERE ', @text, N');
        SELECT @count = COUNT_BIG(*), @written = COUNT_BIG(CASE WHEN _op IN (''I'', ''U'') THEN 1 END),
        @message = CONCAT(MAX(CASE WHEN _op = ''D'' THEN ''D'' ELSE '''' END), MAX(CASE WHEN _op = ''C'' THEN ''C'' ELSE '''' END),
        MAX(CASE WHEN _op = ''U'' THEN ''U'' ELSE '''' END)) FROM ', @rows);
    EXEC sp_executesql @sql, N'@count bigint OUTPUT, @written bigint OUTPUT, @message nvarchar(max) OUTPUT',
        @count OUTPUT, @written OUTPUT, @message OUTPUT;
    SET @differs = CASE WHEN @count > 0 THEN 1 ELSE 0 END;
    SET @text = CONCAT(N' FROM ', @table, N' AS t JOIN ', @rows, N' AS c ON ', @text, N' WHERE c._op = ');
    SET @sql = CONCAT(
        CASE WHEN @message LIKE N'%D%' THEN N'DELETE t' + @text + N'''D''; ' END,
        CASE WHEN @message LIKE N'%C%' THEN N'UPDATE t SET ' + (SELECT STRING_AGG(QUOTENAME(m.value) + N' = c.' + QUOTENAME(m.value), N', ')
            FROM OPENJSON(@step, '$.marks') AS m) + @text + N'''C''; ' END,
        CASE WHEN @message LIKE N'%U%' AND @assignments <> N'' THEN N'UPDATE t SET ' + @assignments + @text + N'''U''; ' END, @insert);
END
ELSE
BEGIN
    SET @text = CASE WHEN @op = N'replace_range' THEN N' WHERE ' + @text ELSE N'' END;
    SET @sql = CONCAT(N'SELECT @count = COUNT_BIG(*) FROM ', @rows, N' AS s; SELECT @before = COUNT_BIG(*) FROM ', @target, N' AS t', @text);
    EXEC sp_executesql @sql, N'@count bigint OUTPUT, @before bigint OUTPUT', @count OUTPUT, @before OUTPUT;
    SET @differs = CASE WHEN @count <> @before OR @reshaped = 1 THEN 1 ELSE 0 END;
    IF @differs = 0 AND @op = N'replace' AND @lost_values IS NOT NULL
    BEGIN
        -- A replaced table keeps no values of a column that the source has lost.
        SET @sql = CONCAT(N'SELECT @differs = CASE WHEN EXISTS (SELECT 1 FROM ', @table, N' WHERE ', @lost_values, N') THEN 1 ELSE 0 END');
        EXEC sp_executesql @sql, N'@differs bit OUTPUT', @differs OUTPUT;
    END;
    IF @differs = 0 AND @count > 0 AND @exact_s IS NOT NULL
    BEGIN
        -- As many rows on both sides: they are the same if each occurs as often there as here.
        SET @sql = CONCAT(N'SELECT @differs = CASE WHEN EXISTS (SELECT COUNT_BIG(*), ', @exact_s, N' FROM ', @rows, N' AS s GROUP BY ', @exact_s,
            N' EXCEPT SELECT COUNT_BIG(*), ', @exact_t, N' FROM ', @target, N' AS t', @text, N' GROUP BY ', @exact_t, N') THEN 1 ELSE 0 END');
        EXEC sp_executesql @sql, N'@differs bit OUTPUT', @differs OUTPUT;
    END;
    SET @written = CASE WHEN @differs = 1 THEN @count ELSE 0 END;
    SET @sql = CONCAT(N'DELETE FROM ', @table, @text, N'; ', @insert);
END;

SELECT @alterations = @alterations + @reshaping,
    @writes = CONCAT(@writes, @creation, CASE WHEN @differs = 1 THEN @sql END);
IF @table = @main AND @exists = 1 AND (@differs = 1 OR @reshaped = 1) SET @changes = N'1';
