IF OBJECT_ID({{store}}) IS NULL
    THROW 50000, 'There is no control store yet. Run the set-up pipeline.', 1;
IF NOT EXISTS (SELECT 1 FROM {{schema}}.store WHERE plan_id = @plan_id)
    THROW 50000, 'The control rows are not those of this deployment. Run the set-up pipeline.', 1;

DECLARE @message nvarchar(2000);
DECLARE @lo {{text}} = LTRIM(RTRIM(COALESCE(@range_from, '')));
DECLARE @hi {{text}} = LTRIM(RTRIM(COALESCE(@range_to, '')));
DECLARE @mark_kind varchar(16) = '';
IF @lo LIKE '____-__-__' SET @lo = @lo + 'T00:00:00';
IF @hi LIKE '____-__-__' SET @hi = @hi + 'T00:00:00';

IF @resume = 1 AND (@full_read = 1 OR @lo <> '' OR @hi <> '')
    THROW 50000, 'resume goes on as the last run was called, so it does not go with full, from or to.', 1;

-- The range goes into SQL at the source, so it has to be two marks of one kind.
IF @lo <> '' OR @hi <> ''
BEGIN
    SELECT @mark_kind = CASE WHEN MIN(kind) = MAX(kind) THEN MIN(kind) ELSE 'other' END
    FROM (
        SELECT CASE
            WHEN LEN(mark) > 40 THEN 'other'
            WHEN form = '0000-00-00T00:00:00' AND TRY_CAST(mark AS datetime2(0)) IS NOT NULL THEN 'time'
            WHEN TRANSLATE(form, 'abcdefABCDEF', '000000000000') = '0x0000000000000000'
                AND LEFT(mark, 1) = '0' THEN 'rowversion'
            WHEN REPLACE(form, '0', '') IN ('', '.') AND form LIKE '0%' AND form LIKE '%0' THEN 'number'
            WHEN REPLACE(form, '0', '') IN ('-', '-.') AND form LIKE '-0%' AND form LIKE '%0' THEN 'number'
            ELSE 'other' END AS kind
        FROM (
            SELECT mark, TRANSLATE(mark, '123456789', '000000000') AS form
            FROM (SELECT @lo AS mark UNION ALL SELECT @hi) AS marks
        ) AS forms
    ) AS kinds;
    IF @mark_kind = 'other'
        THROW 50000, 'A backfill needs both from and to, of one kind: YYYY-MM-DD, YYYY-MM-DDThh:mm:ss, a plain number, or 0x and 16 digits.', 1;
    IF @full_read = 1
        THROW 50000, 'A run is either full or a backfill, not both.', 1;
    IF @mark_kind = 'number'
    BEGIN
        IF CAST(@lo AS decimal(38, 10)) >= CAST(@hi AS decimal(38, 10))
            THROW 50000, 'from has to be below to.', 1;
    END
    ELSE IF UPPER(@lo) >= UPPER(@hi)
        THROW 50000, 'from has to be below to.', 1;
END;

-- In `tables`, * and ? are the only wildcards.
DECLARE @patterns {{text}} = LOWER(LTRIM(RTRIM(COALESCE(@tables, ''))));
IF @patterns = '' SET @patterns = '*';
SET @patterns = REPLACE(REPLACE(REPLACE(REPLACE(@patterns, '!', '!!'), '%', '!%'), '_', '!_'), '[', '![');
SET @patterns = REPLACE(REPLACE(@patterns, '*', '%'), '?', '_');
IF @patterns <> '%' AND EXISTS (
    SELECT 1 FROM STRING_SPLIT(@patterns, ',') AS p
    WHERE LTRIM(p.value) <> '' AND NOT EXISTS (
        SELECT 1 FROM {{schema}}.loads AS l
        WHERE l.plan_id = @plan_id AND l.pipeline = @pipeline AND {{matches}}))
BEGIN
    SET @message = 'One of these names no table of the pipeline: ' + REPLACE(LEFT(@tables, 900), '%', '%%');
    THROW 50000, @message, 1;
END;
