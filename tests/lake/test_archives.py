"""Archives, their retention, and restoring from one."""

import shutil

from support import lake


def load(project, *rows):
    lake.source(project, "t", *rows)
    return lake.loads(project)["t"]


def archived(project):
    return [lake.names(project, f"read_parquet('{file}')") for file in lake.files(project)]


def test_an_archive_is_never_overwritten_and_only_recorded_ones_expire(project):
    lake.lake_spec(project, {"t": {"archive": {"path": "old/{table}.parquet", "keep_days": 5}}})
    for name in "abbc":
        load(project, (1, name, 1))
    assert [file.name for file in lake.files(project)] == ["t-2.parquet", "t.parquet"]
    assert archived(project) == [[(1, "b")], [(1, "a")]]

    shutil.copy(lake.files(project)[0], project.lake / "Files/old/mine.parquet")
    lake.in_state(project, "UPDATE archives SET created = '2001-01-01T00:00:00.000000'")
    lake.source(project, "t").unlink()
    project.run(status=1)
    assert len(lake.files(project)) == 3
    load(project, (1, "c", 1))
    assert [file.name for file in lake.files(project)] == ["mine.parquet", "t-2.parquet"]


def test_restore_rewinds_the_watermark(project):
    archive = {"path": "{table}.parquet", "keep_days": 5}
    lake.lake_spec(project, {"t": lake.MERGE | {"archive": archive}, "other": {}})
    lake.source(project, "other", (1, "a", 1))
    rows = [(day, "abcde"[day - 1], day) for day in range(1, 6)]
    for count in 2, 3, 5:
        load(project, *rows[:count])

    def restore(table, file, **options):
        return project.mdpc("restore", "specs", table, "--archive", file, **options)

    assert "archive of raw.t" in restore("other", "t.parquet", status=1).stderr
    restore("t", project.write("broken.parquet", "not Parquet"), status=1)
    assert len(lake.commits(project, "t")) == 3

    restore("t", "t-2.parquet")
    assert lake.names(project, "t") == [row[:2] for row in rows[:3]]
    assert len(lake.commits(project, "t")) == 4
    assert load(project, *rows)["rows_read"] == 3
    assert lake.names(project, "t") == [row[:2] for row in rows]

    restore("t", shutil.copy(project.lake / "Files/t.parquet", project.root / "copy.parquet"))
    assert load(project, *rows)["rows_read"] == 5
